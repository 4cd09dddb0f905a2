import re
from typing import Any, get_args

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from labeler.datasets.figures import thumbnails
from labeler.exchange.formats.shapes import LAYOUTS
from labeler.exchange.imports.report_imports import report_of
from labeler.exchange.options import ImportOptions
from labeler.jobs.models import Job

register = template.Library()
WORDS = {"auto": "Work it out", "unmarked": "Wait for marks", "empty": "Are empty", "join": "Are one object"}
WORDS |= {"apart": "Stay apart", "interpolate": "Fill in every frame", "keyframes": "Key frames only"}
WORDS |= {name: words.capitalize() for name, words in LAYOUTS.items()}


@register.filter
def with_code(text: str) -> SafeString:
    """A report's sentences serve the command line too, so they name options and put fields in backticks."""
    parts = enumerate(re.split(r"(`[^`]+`|(?<!\S)--[a-z-]+)", text))
    marked = ((format_html("<code>{}</code>", part.strip("`")) if place % 2 else part,) for place, part in parts)
    return format_html_join("", "{}", marked)


@register.inclusion_tag("exchange/import_settings.html")
def import_settings(job: Job | None = None) -> dict[str, Any]:
    """A control for each option that chooses between readings, set as the job had it."""
    settings = [
        {
            "name": name,
            "title": field.title,
            "flag": f"--{name.replace('_', '-')}",
            "help": field.description,
            "example": (field.examples or [""])[0],
            "choices": {value: WORDS.get(value, value.capitalize()) for value in get_args(field.annotation)},
            "value": job.settings.get(name, field.default) if job else field.default,
        }
        for name, field in ImportOptions.model_fields.items()
        if field.title
    ]
    return {"settings": settings}


@register.inclusion_tag("exchange/import_report.html", takes_context=True)
def import_report(context: template.Context, job: Job) -> dict[str, Any]:
    report, project = report_of(job), context["project"]
    images = project.images.in_bulk([] if job.settings.get("dry_run") or job.settings.get("beside") else report.shown)
    return {
        "project": project,
        "job": job,
        "report": report,
        # As pairs, since a template would take a counter's missing `items` for 0.
        **{name: list(getattr(report, name).items()) for name in ("formats", "readings", "left_out")},
        "tiles": thumbnails(project, [images[pk] for pk in report.shown if pk in images]),
        "can_repeat": context["member"].can_lead
        and job.items.exists()
        and bool(job.user or not job.settings.get("dry_run")),
    }
