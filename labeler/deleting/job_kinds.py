from labeler.jobs.kinds import JobKind, register

DELETE = register(JobKind("delete", "labeler.deleting.bin_images.delete_item", template="deleting/bin_job.html"))
RESTORE = register(JobKind("restore", "labeler.deleting.bin_images.restore_item", template="deleting/bin_job.html"))
ERASE = register(JobKind("erase", "labeler.deleting.erase_images.erase_item", template="deleting/bin_job.html"))
UNDO = register(JobKind("undo", "labeler.deleting.undo_jobs.undo_item", template="deleting/bin_job.html"))
DELETE_PROJECT = register(JobKind("delete-project", "labeler.deleting.delete_projects.delete_project_item"))
