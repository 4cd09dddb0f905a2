"""The rows of RPX's two tables: one for each object, and one for each object in each clip."""

import json
from collections.abc import Iterable
from typing import Any, Literal, Self

from pydantic import BaseModel, model_validator

from judging.errors import Refused
from judging.rpx.catalogue import Facts
from judging.rpx.layout import EGO, MAPPING_MEMBER, MAPPING_TAR, ClipKey, SceneName
from judging.rpx.mapping import Identity, MaskIndex, Name, SourceId, checked, entry_for
from judging.rpx.prompts import display_name, normal_colour, primary_colour

SCHEMA_VERSION = "tracking-text-vocab-1.0"
OBJECT_TABLE, CLIP_TABLE = "object_catalog_vocab", "scene_condition_vocab"
INTEGER_COLUMNS = {"global_object_id", "mask_index", "phase"}
LIST_COLUMNS = {"colors_normalized", "colors_raw", "materials_raw", "functions_raw", "categories_raw"}
_SHARED_COLUMNS = (
    *("schema_version", "source_catalog_id", "object_id", "global_object_id", "canonical_name", "display_name"),
    *("primary_color", "prompt_text", "colors_normalized"),
)
COLUMNS = {
    OBJECT_TABLE: (
        *(*_SHARED_COLUMNS, "colors_raw", "materials_raw", "functions_raw", "categories_raw"),
        *("questionnaire_path", "sos_data_path", "catalog_revision"),
    ),
    CLIP_TABLE: (
        *("scene_id", "kind", "phase", "mask_index", *_SHARED_COLUMNS),
        *("scene_mapping_name", "sam2_meta_shard", "sam2_meta_member", "source_revision"),
    ),
}

Row = dict[str, Any]


def object_row(facts: Facts) -> Row:
    return _shared(facts) | {
        "colors_raw": facts.colors or [],
        "materials_raw": facts.materials or [],
        "functions_raw": facts.functions or [],
        "categories_raw": facts.categories or [],
        "questionnaire_path": facts.questionnaire_path or None,
        "sos_data_path": facts.data_path or None,
        "catalog_revision": facts.revision or None,
    }


def clip_row(key: ClipKey, index: int, name_in_clip: str, facts: Facts, revision: str) -> Row:
    return {
        **_shared(facts),
        **key.columns,
        "mask_index": index,
        "scene_mapping_name": name_in_clip,
        "sam2_meta_shard": key.folder + MAPPING_TAR,
        "sam2_meta_member": MAPPING_MEMBER,
        "source_revision": revision or None,
    }


def to_line(row: Row) -> bytes:
    """Spelt as in RPX's release, so that an unchanged table keeps its checksum."""
    return json.dumps(row, sort_keys=True, separators=(",", ":")).encode() + b"\n"


def _shared(facts: Facts) -> Row:
    name, colors = facts.name or "", facts.colors or []
    return {
        "schema_version": SCHEMA_VERSION,
        "source_catalog_id": facts.source_id,
        "object_id": facts.object_id or None,
        "global_object_id": facts.global_id,
        "canonical_name": name,
        "display_name": display_name(name),
        "primary_color": primary_colour(colors) or None,
        "prompt_text": facts.prompt or None,
        "colors_normalized": [normal_colour(colour) for colour in colors],
    }


class _ClipRow(BaseModel):
    scene_id: SceneName
    kind: Literal["mos", "ego"]
    phase: Literal[0, 1, 2] | None = None
    mask_index: MaskIndex
    source_catalog_id: SourceId
    scene_mapping_name: Name
    source_revision: str | None = None

    @model_validator(mode="after")
    def _phase_fits_kind(self) -> Self:
        if (self.kind == EGO) != (self.phase is None):
            raise ValueError("a mos row needs a phase, and an ego row has none")
        return self


def read_clip_rows(rows: Iterable[tuple[str, Any]]) -> dict[ClipKey, tuple[dict[int, dict[str, Any]], str]]:
    """Each clip's mapping and revision. A row comes with its place in the file."""
    clips: dict[ClipKey, tuple[dict[int, dict[str, Any]], str]] = {}
    for place, value in rows:
        row = checked(_ClipRow, value, place)
        key = ClipKey(row.scene_id, EGO if row.phase is None else str(row.phase))
        entries, _ = clips.setdefault(key, ({}, row.source_revision or ""))
        entry = entry_for(row.mask_index, Identity(id=row.source_catalog_id, name=row.scene_mapping_name))
        if entries.setdefault(row.mask_index, entry) != entry:
            raise Refused(f"{place}: an earlier row gives index {row.mask_index} of {key} to another object")
    return clips
