"""A project's pages, by section, and which of them a member is shown."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

from django.urls import get_script_prefix, reverse

from labeler.buckets.prefixes import has_buckets
from labeler.datasets.models import Question
from labeler.projects.access import Member
from labeler.projects.models import Project, Role
from labeler.statements import select


@dataclass(frozen=True)
class Page:
    text: str
    url_name: str
    needs: Role = Role.VIEWER
    applies: Callable[[Project], bool] = lambda project: True
    also: tuple[str, ...] = ()  # the names of URLs that belong to it, but are not under its path


@dataclass(frozen=True)
class Tab:
    text: str
    url: str
    is_current: bool


def _has_clips(project: Project) -> bool:
    return project.has_clips


def _has_questions(project: Project) -> bool:
    return bool(select(Question, "image", omit=("row",), limit=1, project_id=project.pk, image__binned=0))


SECTIONS = {
    "Overview": [Page("Overview", "overview")],
    "Review": [
        Page("Editor", "review", Role.REVIEWER, also=("edit-image",)),
        Page("Grid", "grid", Role.REVIEWER),
        Page("My work", "my-work", Role.REVIEWER, also=("inbox",)),
        Page("Queues", "queues", also=("dispute", "audit", "audit-images")),
        Page("Threads", "threads"),
        Page("Guidelines", "guidelines"),
    ],
    "Data": [
        Page("Images", "gallery"),
        Page("Search", "search"),
        Page("Questions", "questions", Role.LEAD, _has_questions),
        Page("Labels", "labels"),
        Page("Versions", "versions"),
        Page("Export", "export"),
        Page("Buckets", "buckets", Role.LEAD, has_buckets),
        Page("Jobs", "jobs"),
        Page("Bin", "bin", Role.LEAD),
    ],
    "Clips": [
        Page("Clips", "clips", applies=_has_clips),
        Page("Coverage", "coverage", applies=_has_clips),
        Page("Catalogue", "catalogue", applies=_has_clips),
    ],
    "Models": [Page("Run a model", "models", Role.LEAD), Page("Learning", "learning", Role.LEAD)],
    "Quality": [
        Page("Figures", "quality", Role.LEAD),
        Page("Suspects", "suspects"),
        Page("Health", "health"),
        Page("Compare", "compare", Role.LEAD),
        Page("Gold", "gold", Role.LEAD),
        Page("Certificates", "certificates"),
    ],
    "Team": [
        Page("Team", "team"),
        Page("Assignments", "assignments", Role.LEAD),
        Page("Approval", "approval", Role.LEAD),
        Page("Work by day", "work-report", Role.REVIEWER),
        Page("Webhooks", "webhooks", Role.OWNER),
        Page("Settings", "project-settings", Role.OWNER),
    ],
}


def tabs_for(member: Member, path: str, url_name: str) -> tuple[list[Tab], list[Tab]]:
    """The sections, and the pages of the current one. A section leads to its first page that the member may open."""
    pages = [page for section in SECTIONS.values() for page in section if _admits(page, member)]
    prefix = get_script_prefix()
    urls = {page: _url_of(page.url_name, member.project.slug, prefix) for page in pages}
    above = [page for page in pages if url_name in page.also] or [p for p in pages if path.startswith(urls[p])]
    here = max(above, key=lambda page: len(urls[page]), default=None)
    sections, inside = [], []
    for name, section in SECTIONS.items():
        shown = [page for page in section if page in urls]
        if shown and shown[0].applies(member.project):
            sections.append(Tab(name, urls[shown[0]], here in shown))
        if here in shown:
            inside = [Tab(page.text, urls[page], page == here) for page in shown if page.applies(member.project)]
    return sections, inside if len(inside) > 1 else []


@functools.lru_cache(4096)  # every page asks for dozens
def _url_of(url_name: str, slug: str, prefix: str) -> str:
    return reverse(url_name, args=[slug])


def _admits(page: Page, member: Member) -> bool:
    return member.role.includes(page.needs) and member.may_open(page.url_name)
