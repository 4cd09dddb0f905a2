"""One thing that a member could do next, as the overview shows it."""

from dataclasses import dataclass
from typing import Any

from django.template.defaultfilters import pluralize
from django.urls import reverse

from labeler.projects.access import Member


@dataclass(frozen=True)
class Step:
    title: str
    detail: str
    button: str = ""  # none when there is only waiting to do
    url: str = ""
    is_post: bool = False
    is_trouble: bool = False
    can_wait: bool = False  # worth offering, but never the next step
    form: str = ""  # a template to show in place of the button


def some(count: int, noun: str, most: int | None = None) -> str:
    return f"over {most:,} {noun}s" if most and count > most else f"{count:,} {noun}{pluralize(count)}"


def url_of(member: Member, name: str, *arguments: Any, **query: str) -> str:
    return reverse(name, args=[member.project.slug, *arguments], query=query)
