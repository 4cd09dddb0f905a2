"""Takes one item through its plan, a step at a time. Each step's result is stored before the next begins."""

from collections.abc import Callable

from labeler.jobs.kinds import NextStep, Store
from labeler.jobs.models import Item
from labeler.pipelines.plan import Plan, Step
from labeler.pipelines.routes import lane_of
from labeler.pipelines.steps.annotate import annotate_step
from labeler.pipelines.steps.context import Run
from labeler.pipelines.steps.judge import judge_step
from labeler.pipelines.steps.retake import retake_step
from labeler.pipelines.steps.segment import segment_step

STEPS: dict[Step, Callable[[Run], Callable[[], str]]] = {
    "annotate": annotate_step,
    "segment": segment_step,
    "judge": judge_step,
    "retake": retake_step,
}


def run_step(item: Item) -> Store:
    plan = Plan.model_validate(item.job.settings["plan"])
    notes: list[str] = item.payload.get("notes", [])  # one for each step that is done
    step, *rest = plan.steps[len(notes) :]
    store_step = STEPS[step](Run(item, plan))

    def store() -> str | NextStep:
        done = [*notes, store_step()]
        outcome = "; ".join(filter(None, done)) or "nothing to do"
        if rest:
            return NextStep(outcome, lane_of(*plan.routes(item.job.project, rest[0])), item.payload | {"notes": done})
        return outcome

    return store
