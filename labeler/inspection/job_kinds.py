from labeler.inspection.health_audits import audit_for
from labeler.jobs.kinds import JobKind, register
from labeler.jobs.models import Lane
from labeler.versions.make_versions import AUDITORS

INSPECT = register(
    JobKind(
        "inspect",
        "labeler.inspection.inspect_projects.inspect_item",
        Lane.TRAINING,
        runs_models=True,
        template="inspection/job.html",
    )
)
AUDITORS.append(audit_for)
