from labeler.jobs.kinds import JobKind, register
from labeler.jobs.models import Lane

CONVERT = register(
    JobKind(
        "convert", "labeler.jobs.convert_pictures.convert_item", Lane.CLICKS, is_listed=False, changes_project=False
    )
)
