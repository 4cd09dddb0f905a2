"""What a plan will cost, before it starts."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import QuerySet

from judging.routes.calls import PIXELS_A_TOKEN
from judging.routes.config import Route
from judging.steps.review_marks import MARKS_A_CALL
from labeler.datasets.models import Image
from labeler.pipelines.choose_images import images_for, items_by_folder, live_marks
from labeler.pipelines.plan import Plan, Step
from labeler.projects.models import Project

USUAL_MARKS = 10  # on an image that has yet to be annotated
# Tokens of a usual call besides its pictures, in and out. They are guesses; the budget is what is exact.
INVENTORY_TOKENS, EDIT_TOKENS, OTHER_TOKENS = (4000, 3000), (200, 4200), (1500, 500)
MIN_BUDGET = 1.0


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

    @property
    def cost(self) -> float:
        return sum(line.cost for line in self.lines)


def estimate(project: Project, plan: Plan, among: QuerySet[Image]) -> Estimate:
    """As if nothing were cached, every reply were valid, and every take were needed."""
    images = images_for(project, plan, among)
    count = 1 if plan.judges_document else images.count()
    groups = sum(1 for _ in items_by_folder(images)) if plan.together else count

    def calls_to(route: Route, step: Step) -> int:
        if step != "judge" or plan.judge is None or not route.does("talk"):
            return groups
        if plan.judge.subject != "marks":
            return groups * max(1, len(plan.judge.criteria) * (route.yes_no and plan.judges_image))
        marks = count * USUAL_MARKS if plan.annotate else live_marks().filter(image__in=images).count()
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
    return Estimate(count, lines, usual if plan.budget is None else plan.budget, list(_caveats(plan, lines)))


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
