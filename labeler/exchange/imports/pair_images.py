"""Finds the image that an entry is about. Only names in the project are compared: no path in a file is opened."""

import functools
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self
from urllib.parse import parse_qs, unquote, urlsplit

from judging.errors import Refused
from labeler.datasets.images import MAX_NAME_BYTES, stem_of
from labeler.datasets.models import Image
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry
from labeler.exchange.imports.stages import Stage
from labeler.exchange.models import Staged
from labeler.jobs.models import Item, Job
from labeler.statements import fetch

# Words that say what a folder holds, and not which set it belongs to: `train_labels` goes with `train_images`.
KIND_WORDS = re.compile(
    r"((image|img|photo|picture|pic|jpe?g|png|frame|rgb|label(me|img)?|annotation|annot|anno|ann|mask|segmentation|seg"
    r"|class|object|instance|semantic|gt|ground|truth|xml|jsonl?|txt|csv|yolo|voc|coco|cvat|strap|fx|bbox|box"
    r"|data(set)?|fine|coarse|trimap|sem|map|labeledapproved|stillsraw|full|raw|id|color|pixel)(e?s)?)+"
)
# Label Studio puts this before an uploaded file's name, in every one of its exports.
UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)(?=.)")
# `gt_1.txt` and `1_labels.json` are about `1`, unless an image has their whole name.
LABEL_AFFIX = re.compile(r"(?i)^(gt|ann)[_-](?=.)|(?<=.)[_.-](gt|labels?|anns?|annotations?|bbox(es)?|boxes)$")
SAME_WORDS = {f"{name}annot": name for name in ("train", "val", "test")}
SAME_WORDS |= {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
MANY = 20  # images of one stem, past which folders narrow them down first
SETS = {"train", "val", "test"}
SAME_SUFFIXES = {".jpeg": ".jpg", ".tiff": ".tif"}


@functools.lru_cache(maxsize=256)  # every file in a folder asks about the same few
def words_in(path: str) -> frozenset[str]:
    words = re.findall(r"[^\W\d_]+|\d+", path.casefold().replace("leftimg8bit", ""))
    return frozenset(SAME_WORDS.get(word, word) for word in words if not KIND_WORDS.fullmatch(word))


@dataclass(frozen=True)
class Reference:
    """An image's name as a file gives it."""

    path: str
    is_foreign: bool  # an address on some other machine, so its first folders say nothing

    @classmethod
    def parse(cls, written: str) -> Self:
        path = written.strip().replace("\\", "/")
        is_foreign = re.match(r"/|~/|[A-Za-z]:/|[A-Za-z][\w+.-]*://", path) is not None
        if re.match(r"[A-Za-z][\w+.-]*://|/data/", path):
            try:
                url = urlsplit(path)
                path = parse_qs(url.query).get("d", [unquote(url.path)])[0]  # Label Studio's local files
            except ValueError:
                pass
        path = unicodedata.normalize("NFC", path).encode(errors="replace").decode().replace("\0", "?")
        return cls(posixpath.normpath(path[-MAX_NAME_BYTES // 2 :]), is_foreign)

    @property
    def stem(self) -> str:
        return stem_of(self.path)

    def beside(self, document: Document) -> str:
        return posixpath.normpath(document.folder + self.path)


def references_of(entry: Entry) -> list[Reference]:
    """Its names, and then the same as they were before an upload, which also turns spaces into underscores."""
    given = [Reference.parse(name) for name in entry.names]
    plain = [UPLOAD_PREFIX.sub("", name) for one in given if UPLOAD_PREFIX.match(name := one.path.rpartition("/")[2])]
    plain += [name.replace("_", " ") for name in plain]
    if entry.is_sidecar:
        plain += [LABEL_AFFIX.sub("", name) for name in entry.names[:1] if LABEL_AFFIX.search(name)]
    return given + [Reference(name, True) for name in dict.fromkeys(plain)]


class Nearby(NamedTuple):
    """The images that a batch of files may be about."""

    images: dict[str, list[Image]]  # by stem
    refused: set[str]


def images_near(job: Job, entries: Sequence[Entry]) -> Nearby | None:
    """None if their stems are too common, as those of videos' frames are."""
    by_stem: dict[str, list[Image]] = {reference.stem: [] for entry in entries for reference in references_of(entry)}
    images = list(job.project.images.filter(stem__in=by_stem)[: (most := MANY * len(by_stem)) + 1])
    for image in images:
        by_stem[image.stem].append(image)
    return Nearby(by_stem, refused_among(job, [image.name for image in images])) if len(images) <= most else None


def refused_among(job: Job, names: list[str]) -> set[str]:
    """The names under which the import brought another image than the project's."""
    failed = job.items.filter(stage=Stage.IMAGE, state=Item.State.FAILED)
    return set(failed.filter(name__in=names).values_list("name", flat=True)) if failed.exists() else set()


def find_images(
    document: Document, entries: Sequence[Entry], job: Job, nearby: Nearby | None = None
) -> list[Image | Refused | None]:
    """Each entry's image, why it has several, or None. `job` is the import that is running now."""
    references = list(map(references_of, entries))
    beside = [named[0].beside(document) for named in references]
    near = [image for stem in _stems(references) for image in nearby.images[stem]] if nearby else []
    exact = {image.name: image for image in (near if nearby else fetch(job.project.images.filter(name__in=beside)))}
    found = [entry.image or exact.get(name) for entry, name in zip(entries, beside, strict=True)]
    stems = _stems(named for named, image in zip(references, found, strict=True) if not image)
    by_stem = defaultdict(list)
    for image in near if nearby else _with_stems(job, stems, document if len(entries) == 1 else None) if stems else ():
        by_stem[image.stem].append(image)
        by_stem[_folder_and_stem(image.name)].append(image)  # frames of videos share their stems by the thousand
    return [
        image or _choose(document, entry, named, by_stem)
        for entry, named, image in zip(entries, references, found, strict=True)
    ]


def _stems(references: Iterable[list[Reference]]) -> set[str]:
    return {reference.stem for named in references for reference in named}


def _folder_and_stem(path: str) -> str:
    return f"{posixpath.basename(posixpath.dirname(path)).casefold()}/{stem_of(path)}"


def _with_stems(job: Job, stems: set[str], sidecar: Document | None) -> list[Image]:
    alike = job.project.images.filter(stem__in=stems)
    images = list(alike[: MANY + 1])
    if len(images) > MANY:
        folders = [folder for folder in sidecar.folder.split("/") if words_in(folder)] if sidecar else []
        images = list(alike.filter(name__contains=f"{folders[-1]}/") if folders else ()) or list(alike)
    if job.settings["dry_run"]:
        staged = Staged.objects.filter(job=job, stem__in=stems)
        images += [Image(project=job.project, name=row.name, **row.fields) for row in staged]
    return images


def _choose(
    document: Document, entry: Entry, references: list[Reference], by_stem: dict[str, list[Image]]
) -> Image | Refused | None:
    doubt = None
    for reference in references:
        ranks = defaultdict(list)
        is_borrowed = entry.is_sidecar and reference.stem not in (own := references[0].stem, UPLOAD_PREFIX.sub("", own))
        if is_borrowed and _has_own_file(document, reference):
            continue
        for image in ("/" in reference.path and by_stem.get(_folder_and_stem(reference.path))) or by_stem[
            reference.stem
        ]:
            if is_borrowed and _is_marked_by_another(document, image):
                continue
            if rank := _rank(document, entry, reference, image.name):
                ranks[rank].append(image)
        best = sorted(ranks[max(ranks)], key=lambda image: image.name) if ranks else []
        if len(best) == 1:
            return best[0]
        if best and not doubt:
            names = " and ".join(image.name for image in best[:3]) + (" and others" if len(best) > 3 else "")
            ending = document.file_name[len(reference.path) :]
            fix = f"name it like {best[0].name}{ending}" if entry.is_sidecar else "give the image's whole path"
            doubt = Refused(f"it could belong to {names}; {fix}")
    return doubt


def _has_own_file(document: Document, reference: Reference) -> bool:
    """A name inside a file is often left over from the file that it was copied from."""
    stem = posixpath.basename(reference.path)[: len(reference.stem)]
    return document.job.items.filter(name=document.folder + stem + posixpath.splitext(document.name)[1]).exists()


def _is_marked_by_another(document: Document, image: Image) -> bool:
    return image.annotation is not None and image.annotation.author != document.name


def _rank(document: Document, entry: Entry, reference: Reference, name: str) -> tuple[int, ...] | None:
    """How well an image with the right stem fits. None if it cannot be the one."""
    written = [part for part in reference.path.casefold().split("/") if part not in ("", "..")] or [""]
    parts = name.casefold().split("/")
    suffixes = [SAME_SUFFIXES.get(s, s) for s in (path[-1][len(reference.stem) :] for path in (written, parts))]
    if suffixes[0] and suffixes[0] != suffixes[1]:
        return None
    pairs = zip(written[-2::-1], parts[-2::-1], strict=False)
    shared = next((n for n, (a, b) in enumerate(pairs) if a != b), min(len(written), len(parts)) - 1)
    rest = words_in("/".join(parts[: -1 - shared]))
    if not (shared or reference.is_foreign or _nested(words_in("/".join(written[:-1])), rest)):
        return None
    own = words_in(document.folder)
    up, down = document.distance_to(name)
    if not _nested(own, rest) and not own <= words_in(name):
        return None
    if entry.is_sidecar and (up or down) and _has_images(document.job, document.folder):
        return None  # its own image would lie beside it, as the others do
    hints = words_in(f"{entry.subset} {'' if entry.is_sidecar else document.file_name}")
    # Train's marks never go on val's image. The word that is nearest to the entry says which set it is in.
    told = ("/".join(written[:-1]), entry.subset, document.folder, " ".join(hints), document.within)
    sets = next(filter(None, (words_in(text) & SETS for text in told)), None)
    if sets and (theirs := words_in("/".join(parts[:-1])) & SETS) and not sets & theirs:
        return None
    is_spelled_alike = posixpath.basename(name).startswith(posixpath.basename(reference.path))
    is_beside = posixpath.dirname(reference.beside(document)).casefold() == "/".join(parts[:-1])
    return is_beside, shared, -up, len(hints & rest), -len(own ^ rest), is_spelled_alike


def _nested(a: frozenset[str], b: frozenset[str]) -> bool:
    return a <= b or b <= a


def _has_images(job: Job, folder: str) -> bool:
    return _folder_has_images(job.pk, job.created.timestamp(), folder)


@functools.lru_cache(maxsize=256)  # every label file in a folder asks
def _folder_has_images(job_id: int, created: float, folder: str) -> bool:
    images = Item.objects.filter(job=job_id, state=Item.State.DONE, stage=Stage.IMAGE, name__startswith=folder)
    return images.filter(name__regex=rf"^.{{{len(folder)}}}[^/]*$" if len(folder) < 255 else "").exists()
