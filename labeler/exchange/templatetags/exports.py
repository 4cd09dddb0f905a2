from django import template

from labeler.certificates.records import revocation_notice
from labeler.jobs.models import Job

register = template.Library()


@register.simple_tag
def outdated_claims(job: Job) -> str:
    return revocation_notice(job.project, job.created)
