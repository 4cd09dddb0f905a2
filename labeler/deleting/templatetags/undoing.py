from django import template

from labeler.deleting.job_kinds import DELETE
from labeler.deleting.undo_jobs import can_undo, undoings_of
from labeler.jobs.kinds import kind_of
from labeler.jobs.models import Job

register = template.Library()
register.filter(can_undo)


@register.filter
def last_undoing(job: Job) -> Job | None:
    return undoings_of(job).first() if kind_of(job).is_undoable or kind_of(job).undo_function else None


@register.filter
def undo_question(job: Job) -> str:
    if job.kind == DELETE.name:
        return "Restore the images that this job deleted?"
    brought = "Its images go to the bin, and its marks are taken back. " if kind_of(job).adds_images else ""
    return f"Undo this job? {brought}Images that someone has worked on since are left as they are."
