"""The pages and calls that reviewers wait on run the same few queries however much there is."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.build import box, make_image

MOST = {"next": 18, "submit": 20, "gallery": 17, "project": 26, "projects": 8, "queues": 16}


def queries(action):
    with CaptureQueriesContext(connection) as run:
        action()
    return sum("SAVEPOINT" not in query["sql"] for query in run.captured_queries)


def counts(reviewer, lead):
    taken = []
    return {
        "next": queries(lambda: taken.append(reviewer.next())),
        "submit": queries(lambda: reviewer.submit(taken[0])),
        "gallery": queries(lambda: lead.get("images/", label="0")),
        "project": queries(lambda: lead.get("")),
        "projects": queries(lambda: lead.client.get("/")),
        "queues": queries(lambda: lead.get("queues/")),
    }


@pytest.fixture
def grow(project):
    def grow(names, marks):
        for name in names:
            make_image(project, f"{name}.png", [box(str(number)) for number in range(marks)])

    return grow


def test_more_images_and_marks_take_no_more_queries(grow, first, lead):
    grow("abz", 1)  # one is still open after two reviews
    counts(first, lead)  # what is cached for a while is so by now
    few = counts(first, lead)
    grow("cdefgh", 12)
    many = counts(first, lead)
    assert {name: count for name, count in many.items() if count > min(few[name], MOST[name])} == {}
