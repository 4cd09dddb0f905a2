"""RPX, in: the catalogue, questionnaires, its tables, and each clip's masks and mapping. See `labeler/clips`."""

from collections.abc import Callable

from judging.errors import Refused
from judging.indexed import masks_in, read_indexed
from judging.rpx.catalogue import is_catalogue, is_questionnaire, read_catalogue, read_objects, read_questionnaire
from judging.rpx.layout import MAPPING, MASK, Place, place_of
from judging.rpx.mapping import read_mapping
from judging.rpx.vocab import read_clip_rows
from judging.rpx.vqa import ids_asked_about, is_question
from labeler.clips.catalogue import cross_check, import_objects
from labeler.clips.import_clips import import_clip_rows, import_mapping, import_mask
from labeler.exchange.imports.add_images import KNOWN
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.stages import Stage
from labeler.exchange.imports.store_marks import ON_IMPORT
from labeler.jobs.models import Item


def recognises_objects(document: Document) -> bool:
    return is_catalogue(document.keys)


def read_object_file(document: Document) -> Callable[[], str]:
    objects = read_catalogue(document.json())
    return lambda: import_objects(document.job.project, objects)


def recognises_answers(document: Document) -> bool:
    return is_questionnaire(document.keys)


def read_answers(document: Document) -> Callable[[], str]:
    answers = read_questionnaire(document.json())
    return lambda: import_objects(document.job.project, [answers])


def recognises_table(document: Document) -> bool:
    return "source_catalog_id" in document.first_row or is_question(document.first_row)


def read_table(document: Document) -> Callable[[], str]:
    """Read last: a released table holds all of an object's answers, and a questionnaire may hold older ones."""
    if is_question(document.first_row):
        asked = ids_asked_about(document.rows())
        return lambda: cross_check(document.job.project, asked)
    if "mask_index" in document.first_row:
        clips = read_clip_rows(document.rows())
        return lambda: import_clip_rows(document.job.project, clips)
    objects = read_objects(document.rows())
    return lambda: import_objects(document.job.project, objects)


def recognises_mapping(document: Document) -> bool:
    return place_of(MAPPING, document.name) is not None


def read_mapping_file(document: Document) -> Callable[[], str]:
    place, entries = _place(document, place_of(MAPPING, document.name)), read_mapping(document.json())
    return lambda: import_mapping(document.job.project, place, entries)


def recognises_mask(document: Document) -> bool:
    return document.options.pngs != "images" and place_of(MASK, document.name) is not None


def read_mask(document: Document) -> Callable[[], str]:
    place = _place(document, place_of(MASK, document.name))
    with document.open() as file:
        masks = masks_in(read_indexed(file))
    accepted_by = ON_IMPORT.name if document.options.accepted else ""
    job = document.job
    document.result |= {"images": 1, "marks": len(masks)}

    def store() -> str:
        outcome = import_mask(job.project, place, document.name, document.sha256, masks, accepted_by, job.pk)
        if outcome.startswith(KNOWN):
            document.result |= {"images": 0, "marks": 0, "unchanged": 1}
        return outcome

    return store


def _place(document: Document, place: Place | None) -> Place:
    """Frames that differ from the project's under the same names are another clip's, and so are their labels."""
    assert place is not None
    failed = document.job.items.filter(
        state=Item.State.FAILED, stage=Stage.IMAGE, name__startswith=f"{place.folder}rgb/"
    )
    if document.job.project.images.filter(name__in=failed.values("name")).exists():
        raise Refused("the project has another clip in a folder of this name; import it with its scene's folder")
    return place
