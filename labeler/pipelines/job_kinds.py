from labeler.jobs.kinds import JobKind, register
from labeler.jobs.models import Lane

ANNOTATE = register(
    JobKind(
        "annotate",
        "labeler.pipelines.run_plans.run_step",
        Lane.MODELS,
        holds_images=True,
        is_undoable=True,
        runs_models=True,
        template="pipelines/job.html",
    )
)
JUDGE = register(
    JobKind(
        "judge",
        "labeler.pipelines.run_plans.run_step",
        Lane.MODELS,
        runs_models=True,
        is_undoable=True,
        template="pipelines/job.html",
    )
)
PROBE = register(JobKind("probe", "labeler.pipelines.probes.probe_item", Lane.MODELS, runs_models=True))
CLICK = register(
    JobKind("click", "labeler.pipelines.clicks.click_item", Lane.CLICKS, runs_models=True, is_listed=False)
)
