from labeler.jobs.kinds import JobKind, register
from labeler.jobs.models import Lane

# Its function is among the exports, since a version has to hold whatever they read.
MAKE = register(
    JobKind(
        "version", "labeler.exchange.exports.freeze_versions.freeze_item", Lane.EXPORTS, template="versions/job.html"
    )
)
COMPARE = register(
    JobKind(
        "compare-versions",
        "labeler.versions.compare_versions.compare_item",
        Lane.EXPORTS,
        is_listed=False,
        changes_project=False,
    )
)
