from labeler.jobs.kinds import JobKind, register
from labeler.projects.models import Role

PAGE = "deleting/bin_job.html"

DELETE = register(JobKind("delete", "labeler.deleting.bin_images.delete_item", template=PAGE))
RESTORE = register(JobKind("restore", "labeler.deleting.bin_images.restore_item", template=PAGE))
ERASE = register(
    JobKind(
        "erase",
        "labeler.deleting.erase_images.erase_item",
        controller=Role.OWNER,
        past_cancelling="doomed",
        template=PAGE,
    )
)
UNDO = register(JobKind("undo", "labeler.deleting.undo_jobs.undo_item", template=PAGE))
DELETE_PROJECT = register(
    JobKind("delete-project", "labeler.deleting.delete_projects.delete_project_item", controller=Role.OWNER)
)
