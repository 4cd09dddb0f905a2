"""Trace: questions with witnesses. Reads its native, JSONL and Parquet forms, and writes the native one."""

import hashlib
import json
import posixpath
from collections.abc import Container, Iterator
from contextlib import nullcontext
from pathlib import Path, PurePosixPath

from judging import pictures
from judging.errors import Refused
from judging.json_text import parse_json
from judging.questions.answers import answer_value
from judging.questions.counting import ROWS_FILE, to_line
from judging.questions.instances import Instance, Row, is_instance, read_instance
from labeler.datasets.change_images import Change, change_image
from labeler.datasets.models import Image, Kind, Who
from labeler.datasets.questions import add_question
from labeler.exchange.exports.bundle import Bundle
from labeler.exchange.exports.selection import Chosen, Selection
from labeler.exchange.exports.write_pictures import picture_name
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry
from labeler.exchange.imports.store_marks import ON_IMPORT
from labeler.review.record_reviews import accept_undecided

RESPONSES_FILE = "responses.jsonl"
MAX_ID = 400  # characters, so that it fits an index
MAX_PICTURE_BYTES = 2**28
# The rest of a row describes the truth that was imported, which an export does not hold.
CARRIED_OVER = ("instance_id", "domain", "task", "scene_id", "query_id", "prompt_variants", "reward_contract")


def recognises_lines(document: Document) -> bool:
    return not document.is_parquet and is_instance(document.first_row)


def recognises_parquet(document: Document) -> bool:
    return document.is_parquet and is_instance(document.first_row)


def read(document: Document) -> Iterator[Entry]:
    """A truth is kept with its question, where no reviewer sees it, unless the import is of accepted marks."""
    for place, row in document.rows():
        try:
            yield _entry(document, row)
        except Refused as cause:
            document.refuse(place, str(cause))


def _entry(document: Document, row: Row) -> Entry:
    source = _image_in(row)
    # Parquet can hold what JSON cannot, and the picture is stored by itself.
    stored = row | {"images": [{key: value for key, value in source.items() if key != "bytes"}]}
    instance = read_instance(parse_json(json.dumps(stored, default=str)))
    if not instance.prompt:
        raise Refused("it has no prompt")
    if len(instance.id) > MAX_ID:
        raise Refused(f"its instance_id is over {MAX_ID} characters")
    name, picture = _locate(document, source)
    known = document.job.project.questions.filter(instance_id=instance.id).select_related("image").first()

    def check(image: Image) -> None:
        """Trace's files have the same names in every data set, so a name alone may find another set's image."""
        stated = str(source.get("image_hash", ""))
        wanted = hashlib.sha256(picture).hexdigest() if picture else stated.partition("sha256:")[2]
        if wanted and wanted != image.sha256 and not known:
            raise Refused(f"{image.name} in the project is not the image that this question is about")

    def store(change: Change) -> None:
        asked, is_new = add_question(change.image, instance)
        document.notes["questions" if is_new else "questions already in the project"] += 1
        if document.options.accepted and instance.truth and asked.annotation_id is None:
            author = Who(Kind.IMPORT, document.name)
            is_twin = asked.pk != change.image.pk
            with change_image(asked.pk, job=document.job.pk) if is_twin else nullcontext(change) as own:
                own.propose(instance.true_marks(asked.size), None, author, answer=instance.truth.answer)
                accept_undecided(own, ON_IMPORT)
            document.notes["truths accepted as answers"] += 1

    return Entry([name], check, image=known.image if known else None, picture=picture, then=store, may_repeat=True)


def _image_in(row: Row) -> Row:
    match row.get("images"):
        case [str(path)]:
            return {"path": path}
        case [{"bytes": bytes()} | {"path": str()} as source]:
            return dict(source)
        case [_, _, *_]:
            raise Refused("it has several images, and a question here is about one")
    raise Refused("`images` should list one image, by its `path` or its `bytes`")


def _locate(document: Document, source: Row) -> tuple[str, bytes | None]:
    """The image's name, and its bytes if the import may not hold it as a file."""
    if isinstance(picture := source.get("bytes"), bytes):
        suffix = ".jpg" if picture.startswith(b"\xff\xd8") else ".webp" if picture.startswith(b"RIFF") else ".png"
        return f"images/{hashlib.sha256(picture).hexdigest()[:16]}{suffix}", picture
    path = posixpath.normpath(str(source["path"]).replace("\\", "/"))
    # A file that the operator named brings the pictures below its own folder. No path leads anywhere else.
    if document.chosen and document.path and PurePosixPath(path).suffix.lower() in pictures.SUFFIXES:
        folder = document.path.parent.resolve()
        if "\0" not in path and (found := (folder / path).resolve()).is_relative_to(folder):
            return path, _read_picture(found)
    return path, None


def _read_picture(path: Path) -> bytes | None:
    try:
        if path.is_file() and path.stat().st_size <= MAX_PICTURE_BYTES:
            with path.open("rb") as file:
                is_picture = pictures.is_picture(file)
            return path.read_bytes() if is_picture else None
    except OSError as error:
        raise Refused(f"{path} cannot be read: {error.strerror}") from None
    return None


def write(selection: Selection, bundle: Bundle) -> None:
    """The answers given here, as rows and as responses. An imported truth is in neither, since reviewers can export."""
    if selection.options.tags or selection.options.labels:
        raise Refused("An answer needs all of its witnesses, so this format takes no choice of tags or labels.")
    with bundle.open(ROWS_FILE) as rows, bundle.open(RESPONSES_FILE) as responses:
        for batch in selection.batches():
            questions = {q.image_id: q for q in selection.source.questions([c.image for c in batch])}
            asked = only(selection, batch, questions, "images with no question")
            answered = {c.image.pk for c in asked if c.image.annotation and c.image.annotation.answer}
            for chosen in complete_ones(selection, only(selection, asked, answered, "questions with no answer")):
                question = questions[chosen.image.pk]
                response = _response(chosen, question.instance, bundle)
                responses.write(to_line({"instance_id": question.instance_id, "response": response}).encode())
                if row := _row(chosen, question.instance, response, bundle):
                    rows.write(to_line(row).encode())


def only(selection: Selection, batch: list[Chosen], wanted: Container[int], reason: str) -> list[Chosen]:
    """The manifest counts the other images as left out, for this reason."""
    selection.leave_out([chosen for chosen in batch if chosen.image.pk not in wanted], reason)
    return [chosen for chosen in batch if chosen.image.pk in wanted]


def complete_ones(selection: Selection, batch: list[Chosen]) -> list[Chosen]:
    """An answer is right only if nothing was missed, which verdicts on single marks do not show."""
    if selection.options.marks == "all":
        return batch
    wholes = selection.source.standing([chosen.image for chosen in batch])
    complete = {c.image.pk for c in batch if wholes.on_annotation(c.image.annotation) and not c.image.is_open}
    return only(selection, batch, complete, "images that were not reviewed as a whole")


def _response(chosen: Chosen, instance: Instance, bundle: Bundle) -> Row:
    image, kind = chosen.image, instance.witness_type
    assert image.annotation
    bundle.losses["marks that are not of their question's shape"] += sum(not kind.holds(m) for m in chosen.marks)
    witnesses = kind.write(kind.marks_to_pixels(chosen.marks, image.size))
    return {"answer": answer_value(image.annotation.answer, instance.answer_type), "annotation": witnesses}


def _row(chosen: Chosen, instance: Instance, response: Row, bundle: Bundle) -> Row | None:
    """A row says that its answer is true, so an answer that contradicts itself is only among the responses."""
    try:
        instance.witness_type.read(response["annotation"])
    except Refused:
        bundle.losses["rows whose witnesses do not fit their type"] += 1
        return None
    if instance.miscounts(str(response["answer"]), chosen.marks):
        bundle.losses["rows whose count differs from their witnesses"] += 1
        return None
    return {name: instance.row[name] for name in CARRIED_OVER if name in instance.row} | {
        "prompt": instance.prompt,
        "images": [{"image_id": "img0", "path": write_picture(bundle, chosen.image)}],
        "answer_gt": {"type": instance.answer_type, "value": response["answer"]},
        "annotation_gt": {"type": instance.witness_type.name, "value": response["annotation"]},
    }


def write_picture(bundle: Bundle, image: Image) -> str:
    path = f"images/{picture_name(image)}"
    bundle.write_image(path, image)
    return path
