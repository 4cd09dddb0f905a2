from typing import Any

from django import template
from django.http import HttpRequest

from labeler.home.navigation import tabs_for
from labeler.projects.access import Member
from labeler.teamwork.notices import count_unread

register = template.Library()


@register.inclusion_tag("home/navigation.html")
def project_navigation(request: HttpRequest, member: Member) -> dict[str, Any]:
    assert request.resolver_match is not None
    sections, pages = tabs_for(member, request.path, request.resolver_match.url_name or "")
    return {"sections": sections, "pages": pages}


@register.inclusion_tag("home/inbox_link.html")
def inbox_link(member: Member) -> dict[str, Any]:
    return {"project": member.project, "unread": count_unread(member)}
