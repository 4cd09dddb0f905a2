"""Chooses the images that a plan has something to do on."""

import itertools
from collections.abc import Iterator
from pathlib import PurePosixPath

from django.db.models import Exists, OuterRef, QuerySet

from labeler.datasets.images import in_name_order
from labeler.datasets.models import Decision, Image, Kind, Mark, State, Verdict
from labeler.jobs.models import Item
from labeler.pipelines.models import Take
from labeler.pipelines.plan import Plan
from labeler.pipelines.steps.annotate import needs_marks, suits
from labeler.pipelines.takes import rejected_pictures
from labeler.projects.models import Project
from labeler.review.leases import awaiting_model

MAX_TOGETHER = 8


def images_for(project: Project, plan: Plan, among: QuerySet[Image]) -> QuerySet[Image]:
    """Those of `among` on which the plan has something to do."""
    if plan.annotate or (plan.judge and plan.judge.subject == "marks"):
        among = among.filter(suits(plan))
    if plan.on_reject and plan.from_people and not plan.retakes_marks:
        return rejected_pictures(among, with_evidence=plan.on_reject.action == "repair")
    if plan.from_people:
        by_a_person = Verdict.objects.filter(
            image=OuterRef("pk"), judge_kind=Kind.PERSON, decision=Decision.REJECT, mark=None
        )
        return among.filter(Exists(by_a_person), state=State.REWORK)
    if plan.on_reject and not plan.retakes_marks:  # a loop has judged its own takes
        among = among.filter(~Exists(Take.objects.filter(picture=OuterRef("pk"), number__gt=1)))
    if plan.annotate:
        among = among.filter(~Exists(awaiting_model().filter(image=OuterRef("pk"))))
    if plan.steps == ["annotate"]:
        return among.filter(needs_marks(plan, plan.routes(project, "annotate")[0]))
    among = among.exclude(state=State.REJECTED)
    if plan.steps == ["segment"]:
        return among.filter(Exists(live_marks().filter(image=OuterRef("pk"), shape="box", mask__isnull=True)))
    return among if plan.annotate or plan.judges_image else among.exclude(annotation=None)


def items_by_folder(images: QuerySet[Image]) -> Iterator[Item]:
    """An item for each few images of one folder, for a plan whose images go together."""
    in_order = itertools.chain.from_iterable(in_name_order(images.only("name", "project")))
    for _, in_folder in itertools.groupby(in_order, lambda image: PurePosixPath(image.name).parent):
        while some := list(itertools.islice(in_folder, MAX_TOGETHER)):
            yield Item(name=some[0].name, image=some[0], payload={"images": [image.pk for image in some]})


def live_marks() -> QuerySet[Mark]:
    return Mark.objects.filter(is_current=True).exclude(decision=Decision.REJECT)
