"""An fx run folder: its `events.jsonl` says which file is which take, and what each judge made of it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from judging import fx
from judging.errors import Refused
from judging.marks import Mark
from labeler.datasets.annotations import is_reviewed, propose_marks
from labeler.datasets.models import Annotation, Decision, Image, Kind, Review, Verdict, Who
from labeler.datasets.state import lock_image, refresh_state
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.stages import Stage
from labeler.exchange.imports.store_marks import ON_IMPORT
from labeler.jobs.models import Item
from labeler.review.record_reviews import accept_undecided, accepted, record_review
from labeler.review.submission import ImageVerdict, Submission

EVENTS = "events.jsonl"
IN_RUN = re.compile(r"(.*/)?(?:(plan\.json)|(outputs/.+)|(files/.+\.json))")


@dataclass
class Node:
    id: str
    step: str
    take: int
    judges: str | None
    inputs: list[str]  # the hashes of its files
    outputs: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)


def recognises(document: Document) -> bool:
    return str(document.first_row.get("kind")).startswith("fx-run-events")


def role_in_run(document: Document) -> str:
    """Why a file is not read by itself, if it is part of a run."""
    found = IN_RUN.fullmatch(document.name)
    root = (found and found[1]) or ""
    if not found or not document.job.items.filter(name=root + EVENTS, payload__format="fx-run").exists():
        return ""
    if not found[3]:
        return f"read with {root}{EVENTS}"
    same = _files(document, root).filter(payload__sha256=document.sha256, name__startswith=f"{root}files/").first()
    return f"the same file as {same.name}" if same else ""


def _files(document: Document, root: str) -> Any:
    return document.job.items.filter(name__startswith=root, payload__has_key="sha256").order_by("name")


def read(document: Document) -> Callable[[], str]:
    nodes = _finished_nodes(document)
    items: dict[str, Item] = {}
    for item in _files(document, document.folder):
        items.setdefault(item.payload["sha256"], item)
    marks = {}
    for digest in {digest for node in nodes.values() for digest in node.outputs} & items.keys():
        if items[digest].payload["format"] == "fx":
            try:
                marks[digest] = fx.read_marks(Document.of(items[digest]).json())
            except Refused as cause:
                raise Refused(f"{items[digest].name}: {cause}") from None
    return Run(document, nodes, items, marks).store


def _finished_nodes(document: Document) -> dict[str, Node]:
    started, finished = {}, {}
    for place, event in document.rows():
        try:
            if event.get("event") == "node_started":
                take = int((event.get("take") or [1])[-1])
                inputs = list(_digests(event.get("with")))
                started[event["id"]] = Node(
                    event["id"], event["id"].rpartition("#")[0], take, event.get("judges"), inputs
                )
            elif event.get("event") == "node_finished":
                node = finished[event["id"]] = started[event["id"]]
                node.outputs, node.facts = list(_digests(event.get("outputs"))), dict(event.get("facts") or {})
        except (AttributeError, LookupError, TypeError, ValueError):
            raise Refused(f"{place} is not an event as fx writes them") from None
    document.left_out["steps that did not finish"] = len(started) - len(finished)
    return finished


def _digests(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(value.get("digest"), str):
        yield value["digest"]
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _digests(part)


@dataclass
class Run:
    document: Document
    nodes: dict[str, Node]
    items: dict[str, Item]  # by hash
    marks: dict[str, list[Mark]]
    firsts: dict[str, Image] = field(default_factory=dict)  # by step: the image that its takes are listed under

    def store(self) -> str:
        takes = verdicts = 0
        for node in self.nodes.values():
            if node.judges:
                continue
            picture, marks = self._image_among(node.outputs), self._marks_of(node)
            image = picture or self._image_among(node.inputs)
            judges = [judge for judge in self.nodes.values() if judge.judges == node.id]
            if image is None or (picture is None and marks is None):
                self.document.left_out["takes with no image in the run's folder or the project"] += bool(
                    judges or marks
                )
                continue
            image = lock_image(image.pk)
            annotation = self._annotation(image, node, marks) if marks is not None else None
            subject = None if picture else annotation
            given = [
                self._verdict(image, judge, subject)
                for judge in judges
                if judge.facts.get("verdict") in Decision.values
            ]
            refresh_state(image)
            if given:
                self._add_take(node, image, subject, given)
                takes, verdicts = takes + 1, verdicts + len(given)
        return f"{takes:,} takes with {verdicts:,} verdicts"

    def _image_among(self, digests: list[str]) -> Image | None:
        images = self.document.job.project.images
        for digest in digests:
            item = self.items.get(digest)
            if item and item.stage not in (Stage.IMAGE, Stage.MASK):
                continue
            # A run's input is not in its folder, but it may be in the project.
            if image := (images.filter(name=item.name) if item else images).filter(sha256=digest).first():
                return image
        return None

    def _marks_of(self, node: Node) -> list[Mark] | None:
        return next((self.marks[digest] for digest in node.outputs if digest in self.marks), None)

    def _annotation(self, image: Image, node: Node, marks: list[Mark]) -> Annotation:
        author = Who(Kind.IMPORT, f"fx {node.id}")
        source = next(digest for digest in node.outputs if digest in self.marks)
        known = image.annotations.filter(author=author.name, source=source).first()
        return known or propose_marks(image.pk, marks, None, author, source)

    def _verdict(self, image: Image, judge: Node, annotation: Annotation | None) -> Verdict:
        """A model's advice, like that of our own judges."""
        said = {
            "subject": Verdict.Subject.ANNOTATION if annotation else Verdict.Subject.IMAGE,
            "annotation": annotation,
            "decision": judge.facts["verdict"],
            "judge_kind": Kind.MODEL,
            "judge": f"fx {judge.step}",
            "comment": str(judge.facts.get("reason") or ""),
            "advisory": True,
        }
        evidence = [mark.model_dump(mode="json") for mark in self._marks_of(judge) or ()]
        return image.verdicts.filter(**said).first() or image.verdicts.create(**said, evidence=evidence)

    def _add_take(self, node: Node, image: Image, annotation: Annotation | None, given: list[Verdict]) -> None:
        verdict = next((one for one in given if one.decision == Decision.REJECT), given[0])
        first = self.firsts.setdefault(node.step, image)
        take = {"number": node.take, "picture": image, "annotation": annotation}
        if not first.takes.filter(**take).exists():
            first.takes.create(job=self.document.job, verdict=verdict, **take)
        is_decided_now = self.document.options.accepted and not is_reviewed(image)
        if is_decided_now and annotation is None:
            submission = Submission(image=ImageVerdict.model_validate(verdict, from_attributes=True))
            record_review(image, ON_IMPORT, Review.Action.BULK, submission, image.annotation, whole=accepted())
        elif is_decided_now and verdict.decision == Decision.ACCEPT and image.annotation == annotation:
            accept_undecided(image, ON_IMPORT)
