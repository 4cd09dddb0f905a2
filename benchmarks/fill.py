"""Gives a project image rows that share a few stored photos, without decoding each again.

python -m benchmarks.fill PROJECT COUNT
"""

import sys

import labeler.wsgi  # noqa: F401 - sets Django up
from benchmarks.work import name_of
from labeler.datasets.images import stem_of
from labeler.datasets.models import Image, State
from labeler.datasets.plain_sql import insert_rows
from labeler.datasets.tallies import tally
from labeler.projects.naming import find_project, get_or_add_project

SHARED = ("sha256", "format", "width", "height", "created")


def fill(name, count):
    """The photos are those of the project `photos`."""
    photos, (project, _) = list(find_project("photos").images.values_list(*SHARED)), get_or_add_project(name)
    rows = (
        (project.pk, name_of(n), stem_of(name_of(n)), n * 7919 % count, *photos[n % len(photos)]) for n in range(count)
    )
    insert_rows(Image, ("project_id", "name", "stem", "shuffle", *SHARED), rows)
    tally(project.pk, "", State.UNMARKED, count)


if __name__ == "__main__":
    fill(sys.argv[1], int(sys.argv[2]))
