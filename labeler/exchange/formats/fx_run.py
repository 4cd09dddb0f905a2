"""An fx run folder: its `events.jsonl` says which file is which take, and what each judge made of it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from judging import fx
from judging.errors import Refused
from judging.marks import Mark
from labeler.datasets.change_images import Change, change_image, is_reviewed
from labeler.datasets.models import Annotation, Decision, Image, Kind, Review, Verdict, Who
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
            with change_image(image.pk, job=self.document.job.pk) as change:
                annotation = self._annotation(change, node, marks) if marks is not None else None
                subject = None if picture else annotation
                decided = [judge for judge in judges if judge.facts.get("verdict") in Decision.values]
                if given := [self._verdict(change, judge, subject) for judge in decided]:
                    self._add_take(node, change, subject, given)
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

    def _annotation(self, change: Change, node: Node, marks: list[Mark]) -> Annotation:
        author = Who(Kind.IMPORT, f"fx {node.id}")
        source = next(digest for digest in node.outputs if digest in self.marks)
        known = change.image.annotations.filter(author=author.name, source=source).first()
        return known or change.propose(marks, None, author, source)

    def _verdict(self, change: Change, judge: Node, annotation: Annotation | None) -> Verdict:
        """A model's advice, like that of our own judges."""
        said = {
            "subject": Verdict.Subject.ANNOTATION if annotation else Verdict.Subject.IMAGE,
            "annotation": annotation,
            "decision": judge.facts["verdict"],
            "comment": str(judge.facts.get("reason") or ""),
            "advisory": True,
        }
        who = Who(Kind.MODEL, f"fx {judge.step}")
        if known := change.image.verdicts.filter(**said, judge_kind=who.kind, judge=who.name).first():
            return known
        verdict = Verdict(**said, evidence=[mark.model_dump(mode="json") for mark in self._marks_of(judge) or ()])
        change.add_verdicts(who, [verdict])
        return verdict

    def _add_take(self, node: Node, change: Change, annotation: Annotation | None, given: list[Verdict]) -> None:
        image = change.image
        verdict = next((one for one in given if one.decision == Decision.REJECT), given[0])
        first = self.firsts.setdefault(node.step, image)
        take = {"number": node.take, "picture": image, "annotation": annotation}
        if not first.takes.filter(**take).exists():
            first.takes.create(job=self.document.job, verdict=verdict, **take)
        is_decided_now = self.document.options.accepted and not is_reviewed(image)
        if is_decided_now and annotation is None:
            submission = Submission(image=ImageVerdict.model_validate(verdict, from_attributes=True))
            record_review(change, ON_IMPORT, Review.Action.BULK, submission, image.annotation, whole=accepted())
        elif is_decided_now and verdict.decision == Decision.ACCEPT and image.annotation == annotation:
            accept_undecided(change, ON_IMPORT)
