from typing import Any, get_args

from django import template

from labeler.exchange.options import ImportOptions
from labeler.jobs.models import Job

register = template.Library()
WORDS = {"auto": "Work it out"}


@register.inclusion_tag("exchange/import_settings.html")
def import_settings(job: Job | None = None) -> dict[str, Any]:
    """A control for each option that chooses between readings, set as the job had it."""
    settings = [
        {
            "name": name,
            "title": field.title,
            "help": field.description,
            "example": (field.examples or [""])[0],
            "choices": {value: WORDS.get(value, value.capitalize()) for value in get_args(field.annotation)},
            "value": job.settings.get(name, field.default) if job else field.default,
        }
        for name, field in ImportOptions.model_fields.items()
        if field.title
    ]
    return {"settings": settings}
