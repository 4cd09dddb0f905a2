"""Images' tiles. As a template, a page of them took longer than everything else that the gallery does."""

from collections.abc import Iterable
from html import escape

from django import template
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from labeler.datasets.figures import Thumbnail
from labeler.datasets.image_urls import image_url
from labeler.datasets.models import Image, State
from labeler.projects.models import Project

register = template.Library()
STATES = dict(State.choices)


@register.simple_tag
def tiles(
    project: Project, shown: Iterable[tuple[Image, Thumbnail, int]], query: str = "", selectable: bool = False
) -> SafeString:
    """`shown` is from `thumbnails`. `query` goes on to the editor, so that it can come back."""
    editor, history = image_url("edit-image", project.slug), image_url("history", project.slug)
    search, query, parts = escape(reverse("search", args=[project.slug])), escape(query and f"?{query}"), []
    for image, figure, marks in shown:
        pk, name = image.pk, escape(image.name)
        tick = f'<input type="checkbox" name="image" value="{pk}" form="bulk" aria-label="Select {name}">'
        parts.append(
            f'<li class="tile"><a href="{escape(editor(pk))}{query}">'
            f'<svg class="figure" viewBox="{figure.view_box}" role="img" aria-label="{name}">{figure.layers}</svg></a>'
            f"{tick if selectable else ''}"
            f'<div class="caption"><span class="name path" title="{name}"><bdi>{name}</bdi></span>'
            f'<span class="row">{_badges(image)}<span class="spacer"></span>'
            f'<a class="hint" href="{search}?image={pk}" title="Images and marks that look like this">Alike</a>'
            '<span class="hint" aria-hidden="true">·</span>'
            f'<a class="hint" href="{escape(history(pk))}" title="History">{_count(marks)}</a></span></div></li>\n'
        )
    return mark_safe("".join(parts))


def _badges(image: Image) -> str:
    state = STATES.get(image.state, "Deleted")
    if image.is_open and image.judge_rejected:
        badges = f'<span class="badge rework" title="{state}">Judge rejects</span>'
    else:
        badges = f'<span class="badge {image.state}">{state}</span>'
    if image.findings:
        badges += f'<span class="badge disputed" title="{escape(image.findings)}">Findings</span>'
    return badges + (f'<span class="split" title="Its split">{escape(image.split)}</span>' if image.split else "")


def _count(marks: int) -> str:
    return f"{marks:,} mark{'s' * (marks > 1)}" if marks else "History"
