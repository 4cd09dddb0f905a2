"""Does every index that shows in a clip's masks have an identity, and so a prompt?"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from judging.rpx.layout import ClipKey
from judging.rpx.mapping import PLACEHOLDER

NO_INDEX = 0  # stands for marks that belong to none of the clip's indices
VQA_CHECK = "vqa_cross_check"  # it only informs


class Status(StrEnum):
    COVERED = "covered"
    PLACEHOLDER = "placeholder"  # listed as `unknown`: it has no prompt, but somebody knew that
    NO_IDENTITY = "no-identity"
    NOT_IN_CATALOGUE = "not-in-catalogue"
    NO_COLOUR = "no-color"
    REPEATED = "listed-twice"
    NO_INDEX = "no-index"

    @property
    def text(self) -> str:
        return self.replace("-", " ").replace("color", "colour")

    @property
    def is_gap(self) -> bool:
        return self not in (Status.COVERED, Status.PLACEHOLDER)


@dataclass(frozen=True)
class Index:
    index: int
    source_id: str
    status: Status
    frames: list[str]  # those in which it shows

    @property
    def title(self) -> str:
        return "marks" if self.index == NO_INDEX else f"index {self.index}"


@dataclass(frozen=True)
class ClipCoverage:
    key: ClipKey
    frames: int
    indices: list[Index]

    def having(self, *statuses: Status) -> list[Index]:
        return [index for index in self.indices if index.status in statuses]

    @property
    def gaps(self) -> list[Index]:
        return [index for index in self.indices if index.status.is_gap]

    @property
    def placeholders(self) -> list[Index]:
        return self.having(Status.PLACEHOLDER)

    @property
    def frames_to_review(self) -> set[str]:
        """Those that show a mask with no identity. A gap in the catalogue is mended there, and needs no review."""
        return {frame for index in self.having(Status.NO_IDENTITY, Status.NO_INDEX) for frame in index.frames}


def check_clip(
    key: ClipKey,
    identities: Mapping[int, str],
    prompts: Mapping[str, str],
    frames: Iterable[tuple[str, Iterable[int]]],
) -> ClipCoverage:
    """`identities` has each listed index's object id, `prompts` each object's prompt, and `frames` what shows."""
    shown, count = defaultdict(list), 0
    for frame, indices in frames:
        count += 1
        for index in set(indices):
            shown[index].append(frame)
    uses = Counter(identities.values())

    def status(index: int) -> Status:
        if index not in identities:
            return Status.NO_INDEX if index == NO_INDEX else Status.NO_IDENTITY
        if (source_id := identities[index]) == PLACEHOLDER.id:
            return Status.PLACEHOLDER
        if source_id not in prompts:
            return Status.NOT_IN_CATALOGUE
        if not prompts[source_id]:
            return Status.NO_COLOUR
        return Status.REPEATED if uses[source_id] > 1 else Status.COVERED

    every = sorted(identities.keys() | shown.keys())
    return ClipCoverage(key, count, [Index(n, identities.get(n, ""), status(n), shown[n]) for n in every])


@dataclass
class Report:
    """Keeps totals and faults only, so its size does not grow with the clips that are sound."""

    totals: Counter[str] = field(default_factory=Counter)
    missing: list[dict[str, Any]] = field(default_factory=list)
    listed: defaultdict[Status, list[dict[str, Any]]] = field(default_factory=lambda: defaultdict(list))
    table_faults: dict[str, list[str]] = field(default_factory=dict)  # by check, for a folder

    @property
    def passes(self) -> bool:
        is_faulty = any(faults for check, faults in self.table_faults.items() if check != VQA_CHECK)
        return not (self.totals["clips_with_gaps"] or is_faulty)

    def add(self, clip: ClipCoverage) -> None:
        self.totals.update(clips=1, frames=clip.frames, clips_with_gaps=int(bool(clip.gaps)))
        self.totals.update({str(clip.key.columns["kind"]): 1, "clips_without_masks": int(not clip.frames)})
        unmapped = defaultdict(list)
        for index in clip.indices:
            self.totals.update({"occurrences": len(index.frames), index.status: len(index.frames)})
            self.totals["entries"] += bool(index.source_id)
            self.totals["without_prompt"] += index.status not in (Status.COVERED, Status.REPEATED)
            if index.status == Status.NO_IDENTITY:
                for frame in index.frames:
                    unmapped[frame].append(index.index)
            elif index.status == Status.NO_INDEX:
                self.listed[index.status] += [{**clip.key.columns, "frame": frame} for frame in index.frames]
            elif index.status != Status.COVERED:
                entry = {**clip.key.columns, "mask_index": index.index, "source_catalog_id": index.source_id}
                self.listed[index.status].append(entry)
        self.missing += [
            {**clip.key.columns, "frame": frame, "unmapped_mask_indices": unmapped[frame]}
            for frame in sorted(unmapped, key=int)
        ]

    def to_json(self) -> dict[str, Any]:
        """Under the names that RPX's `manifest_summary.json` gives the same checks."""
        totals, listed = self.totals, self.listed
        return {
            "exhaustive_mask_coverage_check": {
                "ok": not (self.missing or listed[Status.NO_INDEX]),
                "conditions_checked": totals["clips"] - totals["clips_without_masks"],
                "conditions_without_masks": totals["clips_without_masks"],
                "total_frames": totals["frames"],
                "total_visible_frame_object_occurrences": totals["occurrences"],
                "total_sentinel_frame_occurrences": totals[Status.PLACEHOLDER],
                "missing_mappings_count": totals[Status.NO_IDENTITY],
                "missing_mappings": self.missing,
                "frames_with_marks_of_no_index": listed[Status.NO_INDEX],
            },
            "mask_resolution_check": {
                "ok": not (listed[Status.NOT_IN_CATALOGUE] or listed[Status.REPEATED]),
                "mos_conditions_checked": totals["mos"],
                "ego_conditions_checked": totals["ego"],
                "total_entries": totals["entries"],
                "excluded_sentinels_count": len(listed[Status.PLACEHOLDER]),
                "excluded_sentinels": listed[Status.PLACEHOLDER],
                "unresolved": listed[Status.NOT_IN_CATALOGUE],
                "duplicate_object_ids_within_condition": listed[Status.REPEATED],
            },
            "prompt_nonempty_check": {
                "ok": not listed[Status.NO_COLOUR],
                "empty_prompt_rows": len(listed[Status.NO_COLOUR]),
                "rows": listed[Status.NO_COLOUR],
            },
            **{check: {"ok": not faults, "faults": faults} for check, faults in self.table_faults.items()},
            # A clip with no masks has no gaps either, since nothing of it was checked.
            "validator_overall_pass": self.passes and bool(totals["frames"]) and not totals["clips_without_masks"],
        }
