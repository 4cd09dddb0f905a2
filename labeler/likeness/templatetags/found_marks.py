"""A search's marks as tiles. A template would take longer over these than the search does."""

from collections.abc import Iterable
from html import escape

from django import template
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from labeler.datasets.figures import Figure
from labeler.datasets.image_urls import image_url
from labeler.datasets.models import Decision, Mark
from labeler.projects.access import Member

register = template.Library()
DECISIONS: dict[str, str] = {
    Decision.ACCEPT: '<span class="badge accept" role="img" aria-label="Accepted" title="Accepted">✓</span>',
    Decision.REJECT: '<span class="badge reject" role="img" aria-label="Rejected" title="Rejected">✕</span>',
}


@register.simple_tag
def found_marks(member: Member, crops: Iterable[tuple[Mark, Figure, float | None]]) -> SafeString:
    search = escape(reverse("search", args=[member.project.slug]))
    editor = image_url("edit-image", member.project.slug)
    tiles, can_pick = [], member.can_review
    for mark, figure, likeness in crops:
        name, image = escape(mark.label.current.name if mark.label else "No label"), escape(figure.description)
        tick = f'<input type="checkbox" id="mark-{mark.pk}" name="chosen" value="{mark.pk}" '
        tick += f'aria-label="Select this {name} in {image}">'
        opening = f'{tick}<label for="mark-{mark.pk}"' if can_pick else "<label"
        title = image if likeness is None else f"{image}, likeness {likeness:.2f}"
        tiles.append(
            f'<li class="tile">{opening} title="{title}">'
            f'<svg class="figure" viewBox="{figure.view_box}" role="img" aria-label="{image}">{figure.layers}</svg>'
            f'</label><div class="caption"><span class="name" title="{name}">{name}</span><span class="row hint">'
            f'<a href="{search}?mark={mark.pk}">Like this</a><a href="{escape(editor(mark.image_id))}">Open</a>'
            f"{DECISIONS.get(mark.decision, '')}</span></div></li>"
        )
    return mark_safe("".join(tiles))
