"""Fills a project on PostgreSQL with rows that share the stored photos of the project `photos`.

python -m benchmarks.fill PROJECT COUNT [--with-marks]
"""

import sys

from django.db import connection
from django.db.models import JSONField

import labeler.wsgi  # noqa: F401 - sets Django up
from benchmarks import work
from labeler.datasets.label_counts import add_counts, miscounts
from labeler.datasets.labels import add_labels
from labeler.datasets.models import Annotation, Image, Label, Mark, Review, Verdict
from labeler.datasets.tallies import recount_states, tally
from labeler.jobs.models import Item
from labeler.projects.find_projects import find_project, get_or_add_project

FIRST = 1000  # image n has the id FIRST + n, and so have its annotation and its review
MARKS = 5


def insert(model, count, **columns):
    """Each column is SQL over `n`, which counts from 0. The others get their defaults."""
    rest = [f for f in model._meta.concrete_fields if f.column not in columns and not f.primary_key]
    defaults = [None if f.null else f.get_db_prep_save(f.get_default(), connection) for f in rest]
    places = [f"%s::{'jsonb' if isinstance(f, JSONField) else f.db_type(connection)}" for f in rest]
    names = ", ".join(map(connection.ops.quote_name, [*columns, *(f.column for f in rest)]))
    table, values = (
        model._meta.db_table,
        ", ".join([*(str(sql).replace("%", "%%") for sql in columns.values()), *places]),
    )
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} ({names}) SELECT {values} FROM generate_series(0, %s - 1) n", [*defaults, count]
        )
        cursor.execute(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}")


def fill(name, count, with_marks=False):
    project, _ = get_or_add_project(name)
    hashes = list(find_project("photos").images.values_list("sha256", flat=True))
    own, stem, done = f"{FIRST} + n", "lpad(n::text, 7, '0')", count // 2
    image = {"id": own, "project_id": project.pk, "name": f"{stem} || '.jpg'", "stem": stem, "created": "now()"}
    image |= {
        "sha256": f"(ARRAY{hashes})[1 + n % {len(hashes)}]",
        "format": "'JPEG'",
        "shuffle": "hashint4(n) & 2147483647",
    }
    image |= {"width": work.WIDTH, "height": work.HEIGHT}
    if with_marks:
        connection.cursor().execute("SET session_replication_role = replica")  # skips the checks of foreign keys
        image |= {"annotation_id": own, "is_open": f"n >= {done}", "version": f"(n < {done})::int * ({own})"}
        image["state"] = f"CASE WHEN n < {done} THEN 'reviewed' ELSE 'unreviewed' END"
        image["mark_count"] = MARKS
        add_marks(project, count, done)
        job = project.jobs.create(kind="import", title="Import")
        insert(Item, count, job_id=job.pk, name=image["name"], lane="'files'", state="'done'")
    insert(Image, count, **image)
    for state, images in recount_states(project).items():
        tally(project.pk, "", state, images)
    add_counts(project.pk, miscounts(project.pk))


def add_marks(project, count, done):
    add_labels(project, [*work.LABELS, "rare"])
    labels = list(Label.objects.filter(project=project).order_by("number").values_list("pk", flat=True))
    own, of_mark, judged = f"{FIRST} + n", f"{FIRST} + n / {MARKS}", {"judge": "'someone'", "created": "now()"}
    insert(Annotation, count, id=own, image_id=own, author_kind="'model'", created="now()")
    common = f"(ARRAY{labels})[1 + abs(hashint4(n) % {len(work.LABELS)})]"
    insert(
        Mark,
        MARKS * count,
        id=own,
        image_id=of_mark,
        annotation_id=of_mark,
        position=f"n % {MARKS}",
        shape="'box'",
        geometry=f"jsonb_build_array(n % {MARKS} * 0.125, 0.25, n % {MARKS} * 0.125 + 0.25, 0.75)",
        label_id=f"CASE WHEN n % {MARKS * count // 100} = 0 THEN {labels[-1]} ELSE {common} END",
        score="0.5 + n % 50 / 100.0",
        is_current="true",
        decision=f"CASE WHEN n < {MARKS * done} THEN 'accept' ELSE '' END",
    )
    insert(Review, done, id=own, image_id=own, annotation_id=own, action="'review'", version=0, **judged)
    said = {"subject": "'mark'", "decision": "'accept'", "judge_kind": "'person'"}
    insert(Verdict, MARKS * done, image_id=of_mark, mark_id=own, review_id=of_mark, **said, **judged)


if __name__ == "__main__":
    fill(sys.argv[1], int(sys.argv[2]), "--with-marks" in sys.argv)
