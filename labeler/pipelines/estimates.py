"""What a plan will cost, before it starts."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import QuerySet

from judging.routes.calls import PIXELS_A_TOKEN
from judging.routes.config import Route
from judging.steps.review_marks import MARKS_A_CALL
from labeler.datasets.models import Image
from labeler.datasets.sample_images import in_sample
from labeler.datasets.tallies import count_states
from labeler.pipelines.choose_images import MAX_TOGETHER, images_for, items_by_folder, live_marks
from labeler.pipelines.plan import Plan, Step
from labeler.projects.models import Project

USUAL_MARKS = 10  # on an image that has yet to be annotated
# Tokens of a usual call besides its pictures, in and out. They are guesses; the budget is what is exact.
INVENTORY_TOKENS, EDIT_TOKENS, OTHER_TOKENS = (4000, 3000), (200, 4200), (1500, 500)
MIN_BUDGET = 1.0
COUNTED = 5000  # images. Past this, an estimate comes from a sample.
SAMPLE = 2500
MARKS_COUNTED_ON = 500  # images


@dataclass(frozen=True)
class Line:
    what: str
    route: Route
    calls: int
    cost: float


@dataclass(frozen=True)
class Estimate:
    images: int
    lines: list[Line]
    budget: float
    caveats: list[str]
    is_exact: bool  # its counts are of all the images, and not of a sample

    @property
    def cost(self) -> float:
        return sum(line.cost for line in self.lines)


def estimate(project: Project, plan: Plan, among: QuerySet[Image], *, exact: bool = False) -> Estimate:
    """The plan's calls and their cost, as if nothing were cached, every reply were valid and every take were needed.

    Unless it must be `exact`, it looks at a sample of a large project, so that it takes as long at any size.
    """
    sample, weight = (among, 1.0) if exact or plan.judges_document else _sample(project, among)
    images, is_exact = images_for(project, plan, sample), weight == 1
    found = 1 if plan.judges_document else images.count()
    # A sample may miss a few, and nobody is to be told that a plan is free when it is not.
    count = found if is_exact else round(max(found, 1) * weight)
    groups = count
    if plan.together and is_exact:
        groups = sum(1 for _ in items_by_folder(images))
    elif plan.together and found:  # a sample has too few of each folder's images, so the first folders stand for all
        first = list(itertools.islice(items_by_folder(images_for(project, plan, among)), SAMPLE // MAX_TOGETHER))
        groups = math.ceil(count * len(first) / max(1, sum(len(item.payload["images"]) for item in first)))

    def calls_to(route: Route, step: Step) -> int:
        if step != "judge" or plan.judge is None or not route.does("talk"):
            return groups
        if plan.judge.subject != "marks":
            return groups * max(1, len(plan.judge.criteria) * (route.yes_no and plan.judges_image))
        marks = round(count * (_marks_an_image(images) if found and not plan.annotate else USUAL_MARKS))
        return marks if route.yes_no else max(count, math.ceil(marks / MARKS_A_CALL))

    def line(what: str, step: Step, route: Route, times: int = 1) -> Line:
        calls, (text, reply) = calls_to(route, step), _usual_tokens(plan, step, route)
        pictures = count * route.image_size**2 * 3 // 4 // PIXELS_A_TOKEN
        cost = calls * route.cost(text, min(reply, route.max_tokens)) + pictures * route.price_input / 1e6
        return Line(what, route, calls * times, cost * times)

    lines = [line(verb.title(), step, plan.routes(project, step)[0]) for step, verb in plan.verbs.items()]
    if plan.on_reject:
        maker, *judges = plan.routes(project, "retake")
        more = plan.on_reject.max_takes - 1 if judges else 1
        lines.append(line("Further takes, at most", "annotate", maker, more))
        lines += [line("Judging them", "judge", route, more) for route in judges]
    usual = max(MIN_BUDGET, math.ceil(2 * sum(line.cost for line in lines)))
    caveats = [*_caveats(plan, lines), *[_describe_sample(found, weight)] * (not is_exact)]
    return Estimate(count, lines, usual if plan.budget is None else plan.budget, caveats, is_exact)


def _sample(project: Project, among: QuerySet[Image]) -> tuple[QuerySet[Image], float]:
    """Those of `among` that are in a random sample of the project, and how many images each stands for."""
    total = count_states(project).total()
    if total <= COUNTED:
        return among, 1
    # A filter that few images meet may read them all, so its result is kept for the queries that follow.
    if len(few := list(among.order_by().values_list("pk", flat=True)[: COUNTED + 1])) <= COUNTED:
        return project.images.filter(pk__in=few), 1
    drawn = project.images.filter(in_sample(SAMPLE / total))
    ids = list(drawn.values_list("pk", flat=True))
    return (among.filter(pk__in=ids), total / len(ids)) if ids else (among, 1)


def _marks_an_image(images: QuerySet[Image]) -> float:
    """The mean over some of them, chosen at random, since one image may have thousands."""
    some = list(images.order_by("shuffle").values_list("pk", flat=True)[:MARKS_COUNTED_ON])
    return live_marks().filter(image__in=some).count() / max(1, len(some))


def _describe_sample(found: int, weight: float) -> str:
    """The range is a 95% interval for a Poisson count."""
    low, high = (round(weight * max(0, root) ** 2) for root in (math.sqrt(found) - 1, math.sqrt(found + 1) + 1))
    return (
        f"These figures come from a sample. There is probably work to do on {low:,} to {high:,} images. "
        "They are counted at the start, and a budget that you leave empty follows that count."
    )


def _caveats(plan: Plan, lines: list[Line]) -> Iterator[str]:
    for route in {line.route.name: line.route for line in lines}.values():
        if route.yes_no and plan.judge and plan.judge.route == route.name and plan.judge.subject != "marks":
            yield (
                f"{route.name} is a small model. It can check for things, as in “It shows a dog” or “There is no car”. "
                "Criteria about text, watermarks or quality need a hosted route."
            )
        if route.kind == "inpainter":
            yield f"{route.name} blurs the surroundings into the marked areas. That suits specks and small text."


def _usual_tokens(plan: Plan, step: Step, route: Route) -> tuple[int, int]:
    if route.does("edit"):
        return EDIT_TOKENS
    is_inventory = step == "annotate" and plan.annotate and not (plan.annotate.prompt or plan.answers)
    return INVENTORY_TOKENS if is_inventory else OTHER_TOKENS
