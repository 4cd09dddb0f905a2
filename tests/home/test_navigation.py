import pytest

from labeler.home.navigation import tabs_for
from labeler.projects.access import Member
from labeler.projects.models import Role
from tests.build import make_image


def links(person, role):
    sections, _ = tabs_for(Member(person.user, person.project, role), "/projects/street/", "overview")
    return {tab.text: tab.url.removeprefix("/projects/street/") for tab in sections}


def test_a_section_leads_to_its_first_page_that_the_member_may_open(project, first):
    assert list(links(first, Role.LEAD)) == ["Overview", "Review", "Data", "Models", "Quality", "Team"]
    assert links(first, Role.VIEWER) == {
        "Overview": "",
        "Review": "queues/",
        "Data": "images/",
        "Quality": "suspects/",
        "Team": "team/",
    }


def test_a_tested_reviewer_is_shown_no_page_that_is_closed_to_them(project, first):
    project.gold_rate = 0.1
    assert list(links(first, Role.REVIEWER)) == ["Overview", "Review", "Team"]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("", ["Overview"]),
        ("images/{}/", ["Review", "Editor"]),
        ("images/{}/history/", ["Data", "Images"]),
        ("quality/gold/", ["Quality", "Gold"]),
    ],
)
def test_a_page_shows_where_it_is(project, lead, path, expected):
    shown = lead.get(path.format(make_image(project).pk)).context
    assert [tab.text for tab in (*shown["sections"], *shown["pages"]) if tab.is_current] == expected
