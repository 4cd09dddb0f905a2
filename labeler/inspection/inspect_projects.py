"""Looks for mistakes in a project's labels, as a job."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db import transaction
from django.template.defaultfilters import pluralize

from judging import geometry
from judging.errors import Refused, RouteUnavailable
from judging.inspection import suspects
from judging.inspection.suspects import Report, Seen, part_of
from judging.learning.examples import FEWEST_IMAGES, FEWEST_OBJECTS
from labeler.accounts.models import User
from labeler.datasets.labels import lock_project
from labeler.datasets.models import Mark
from labeler.inspection.job_kinds import INSPECT
from labeler.inspection.models import MODELLED, Suspect
from labeler.inspection.read_sets import LabelledSet, inspected_images, read_set
from labeler.inspection.store_suspects import replace_suspects
from labeler.jobs.control import start_job
from labeler.jobs.kinds import Store
from labeler.jobs.models import UNFINISHED, Item, Job
from labeler.jobs.report_progress import progress_reporter
from labeler.likeness.embed_images import can_embed, update_embeddings
from labeler.likeness.find_copies import near_duplicates
from labeler.likeness.vectors import mark_vectors
from labeler.projects.models import Project

MOST_IMAGES = 200_000
MOST_LIKENED = 300  # missing objects that are matched with an accepted mark, at a pass of the backbone each
MOST_COMPARED = 2000  # accepted marks of their label
ONLY_PLAIN_CHECKS = "It looked only for doubled marks, tiny marks and near-duplicate images"


@dataclass(frozen=True)
class Evidence:
    """What the models made of the set, or why they did not run."""

    seen: list[Seen] | None = None
    vectors: Any = None
    note: str = ""


@transaction.atomic
def start_inspection(project: Project, user: User | None = None) -> Job:
    """Returns the inspection that is under way, if there is one."""
    lock_project(project.pk)
    if (item := last_inspection(project)) and item.state in UNFINISHED:
        return item.job
    if not (count := inspected_images(project).count()):
        raise Refused(f"{project.name} has no images to inspect. Import some first.")
    if count > MOST_IMAGES:
        raise Refused(f"An inspection takes at most {MOST_IMAGES:,} images, and {project.name} has {count:,}.")
    return start_job(project, INSPECT, "Inspect the labels", [Item(name="The labels")], user)


def last_inspection(project: Project) -> Item | None:
    jobs = project.jobs.filter(kind=INSPECT.name).order_by("-pk")
    return Item.objects.filter(job=jobs.first()).select_related("job").first()


def inspect_item(item: Item) -> Store:
    from judging.inspection.find_suspects import find_suspects, groups_of  # the web process needs no scikit-learn

    project, report = item.job.project, progress_reporter(item)
    report(0, "reading the marks")
    labelled = read_set(project)
    places = {pk: place for place, pk in enumerate(labelled.ids)}
    copies = near_duplicates(project, report=part_of(report, 0, 0.05))
    copies = [one for one in copies if one.image_id in places and one.other_id in places]
    groups = groups_of(len(places), [(places[one.image_id], places[one.other_id]) for one in copies])
    evidence = _run_models(project, labelled, groups, part_of(report, 0.05, 0.95))
    report(0.95, "weighing the evidence")
    found = find_suspects(labelled.examples, groups, evidence.seen, evidence.vectors, labelled.overlap)
    found = [one for one in found if not _is_moot(one, labelled)]
    likest = dict(_likest_marks(found, labelled, evidence.vectors, part_of(report, 0.96, 1)))
    rows = [_row(project, labelled, one, likest.get(number)) for number, one in enumerate(found)]
    for one in copies:
        reason = f"They look like the same picture, {one.how}."
        pair = {"image_id": one.image_id, "other_id": one.other_id, "kind": Suspect.Kind.NEAR_DUPLICATE}
        rows.append(Suspect(project=project, score=one.score, reason=reason, **pair))

    def store() -> str:
        kinds = [kind for kind in Suspect.Kind if evidence.seen or kind not in MODELLED]
        count, left_out = replace_suspects(project, rows, kinds, since=item.job.created)
        names = list(labelled.unreadable.values())
        sentences = [
            f"{count:,} suspect{pluralize(count)} in {len(places):,} image{pluralize(len(places))}.",
            left_out and f"{left_out:,} less likely ones are left for the next inspection.",
            evidence.note,
            names and f"These files could not be read: {', '.join(names[:5])}{' and more' * (len(names) > 5)}.",
        ]
        return " ".join(map(str, filter(None, sentences)))

    return store


def _run_models(project: Project, labelled: LabelledSet, groups: Any, report: Report) -> Evidence:
    from judging.inspection.find_suspects import learnable_labels

    if not (labels := learnable_labels(labelled.examples, groups)):
        needs = f"{FEWEST_IMAGES} different images with marks, and {FEWEST_OBJECTS} marks of one label"
        return Evidence(note=f"{ONLY_PLAIN_CHECKS}. The other checks need {needs}.")
    if not can_embed():
        return Evidence(note=f"{ONLY_PLAIN_CHECKS}. The other checks need Truemark's `local` extra.")
    from judging.inspection.detect_unseen import detect_unseen

    try:
        update_embeddings(project, report=part_of(report, 0, 0.3))
        seen = detect_unseen(labelled.examples, labels, groups, part_of(report, 0.3, 1))
    except RouteUnavailable as error:
        return Evidence(note=f"{ONLY_PLAIN_CHECKS}. {error}")
    return Evidence(seen, _vectors(labelled))


def _vectors(labelled: LabelledSet) -> Any:
    """A row for each mark. One that has changed since it was read has zeros."""
    ids, vectors = list(itertools.chain(*labelled.marks)), None
    for start in range(0, len(ids), 5000):
        rows = {pk: row for row, pk in enumerate(ids[start : start + 5000], start)}
        described, part = mark_vectors(Mark.objects.filter(pk__in=rows))
        if len(described):
            vectors = np.zeros((len(ids), part.shape[1]), np.half) if vectors is None else vectors
            vectors[[rows[pk] for pk in described.tolist()]] = part
    return vectors


def _is_moot(suspect: suspects.Suspect, labelled: LabelledSet) -> bool:
    """An object is not missing where someone has rejected that very mark."""
    if suspect.kind == "missing":
        rejected = labelled.rejected.get(suspect.image, [])
        if any(label == suspect.label and geometry.iou(box, suspect.box) >= 0.7 for label, box in rejected):
            return True
    return suspect.image in labelled.unreadable and suspect.kind in MODELLED


def _likest_marks(
    found: Sequence[suspects.Suspect], labelled: LabelledSet, vectors: Any, report: Report
) -> Iterator[tuple[int, int]]:
    """For the first missing objects, by their places in `found`: the accepted mark that looks most like each."""
    missing = [(number, one) for number, one in enumerate(found) if one.kind == "missing"][:MOST_LIKENED]
    if vectors is None or not missing:
        return
    from judging.likeness.describe import describe_boxes

    ids = np.array(list(itertools.chain(*labelled.marks)))
    labels = np.array([labelled.label_ids[label] for one in labelled.examples for label in one.labels])
    is_accepted = np.isin(ids, list(labelled.accepted))
    missing.sort(key=lambda pair: pair[1].image)
    for image, group in itertools.groupby(missing, lambda pair: pair[1].image):
        report(image / len(labelled.ids), "finding examples")
        own = list(group)
        described = describe_boxes(labelled.examples[image].load(), [one.box for _, one in own])
        for (number, one), vector in zip(own, described, strict=True):
            if len(rows := np.flatnonzero(is_accepted & (labels == labelled.label_ids[one.label]))[:MOST_COMPARED]):
                yield number, int(ids[rows[(vectors[rows] @ vector).argmax()]])


def _row(project: Project, labelled: LabelledSet, one: suspects.Suspect, likest: int | None) -> Suspect:
    marks, labels = labelled.marks[one.image], labelled.examples[one.image].labels
    mark, twin = (None if place is None else marks[place] for place in (one.mark, one.twin))
    name = one.label if one.mark is None else labels[one.mark]
    if one.twin is not None and mark in labelled.accepted and twin not in labelled.accepted:
        mark, twin, name = twin, mark, labels[one.twin]  # the accepted one stays
    return Suspect(
        project=project,
        image_id=labelled.ids[one.image],
        kind=one.kind,
        score=one.score,
        reason=one.reason,
        box=one.box,
        mark_id=mark,
        label_id=labelled.label_ids[name],
        better_label_id=labelled.label_ids.get(one.label),
        better_box=one.better_box,
        like_id=twin or likest,
    )
