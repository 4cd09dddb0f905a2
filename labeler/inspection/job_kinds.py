from labeler.jobs.kinds import JobKind, register
from labeler.jobs.models import Lane

INSPECT = register(
    JobKind(
        "inspect",
        "labeler.inspection.inspect_projects.inspect_item",
        Lane.TRAINING,
        runs_models=True,
        template="inspection/job.html",
    )
)
