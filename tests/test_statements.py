"""The plain statements give what the ORM gives. CI runs these on both databases."""

from contextlib import closing
from datetime import timedelta

import pytest
from django.db import IntegrityError, InterfaceError, OperationalError, close_old_connections, connection, transaction
from django.db.models import F
from django.utils import timezone

from labeler.datasets.labels import rename_label
from labeler.datasets.models import Image, Label, Mark, Verdict
from labeler.statements import (
    Condition,
    insert,
    lock_first_row,
    reserve_ids,
    run_query,
    running,
    select,
    unsaved,
    update,
)
from tests.build import box, make_image

AWKWARD = '50% of it\'s "$1" \\ é {}\n'
on_postgresql = pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite keeps no plans")


def columns(row):
    return row and {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}


def verdict(image, **fields):
    return Verdict(**{"image": image, "subject": "image", "decision": "reject", "judge_kind": "rule"} | fields)


def names_after(project, name):
    return [image.name for image in select(Image, project_id=project, name__gt=name) if image.name != AWKWARD]


def test_a_list_of_ids_may_have_any_length(project):
    images = [make_image(project, name) for name in "abc"]
    for chosen in ([], images[:1], images[1:]):
        assert select(Image, order="id", id__in=[one.pk for one in chosen]) == chosen


def test_rows_and_their_relations_are_read_as_the_orm_reads_them(project, django_assert_num_queries):
    image = make_image(project, marks=[box("cat", tag="pet", extra={"a": [1.5, None]}), box("dog"), box(None)])
    rename_label(Label.objects.get(name="dog"), "hound")

    def described(marks):
        return [[*map(columns, (mark, mark.annotation, mark.tag, mark.label)), mark.to_mark()] for mark in marks]

    expected = described(image.marks.named().select_related("annotation"))
    with django_assert_num_queries(1):
        assert (
            described(select(Mark, "label__merged_into", "tag", "annotation", order="position id", image_id=image.pk))
            == expected
        )


def test_a_column_that_was_left_out_is_fetched_when_it_is_used(project):
    image = make_image(project)
    [found] = select(Image, omit=("width",), id=image.pk)
    assert "width" in found.get_deferred_fields()
    assert found.width == 800


def test_values_and_constants_stay_text(project):
    for name in ("a.png", "b.png"):
        image = make_image(project, name)
    assert sorted(names_after(project.pk, "' OR 1=1 --")) == ["a.png", "b.png"]
    assert names_after(project.pk, "a.png") == ["b.png"]
    assert update(Image, {"name": AWKWARD}, id=image.pk) == 1
    assert names_after(project.pk, "") == ["a.png"]
    assert Image.objects.get(Condition("{row}.name = {it} AND {it} <> ''", it=AWKWARD)) == image


def test_inserted_rows_get_their_ids_and_keep_their_values(project):
    image = make_image(project)
    rows = [verdict(image, comment=AWKWARD, score=0.1 + 0.2, signals={AWKWARD: None}), verdict(image, advisory=True)]
    insert(*rows)
    assert [columns(row) for row in image.verdicts.order_by("pk")] == [columns(row) for row in rows]
    assert timezone.now() - rows[0].created < timedelta(hours=1)


def test_an_unsaved_row_is_what_the_model_would_make():
    assert columns(unsaved(Verdict, mark_id=3, comment="x")) == columns(Verdict(mark_id=3, comment="x"))


def test_an_update_changes_only_the_rows_that_meet_its_condition(project):
    marked, unmarked, other = (
        make_image(project, f"{n}.png", marks) for n, marks in enumerate([[box("a")], None, None])
    )
    changes = {"sureness": 0.25, "coco_id": None}
    assert [update(Image, changes, id=image.pk, state="unmarked") for image in (marked, unmarked)] == [0, 1]
    assert dict(project.images.values_list("pk", "sureness")) == {marked.pk: 1, unmarked.pk: 0.25, other.pk: 1}


def test_reserved_ids_are_never_given_to_a_row(project):
    image = make_image(project)
    reserved = reserve_ids(Verdict, 2) + reserve_ids(Verdict, 0) + reserve_ids(Verdict, 1)
    insert(row := verdict(image))
    assert reserved == [row.pk - 3, row.pk - 2, row.pk - 1]


def test_the_first_row_is_found_whatever_its_filter_holds(project):
    images = [make_image(project, name) for name in ("a.png", "b.png")]
    update(Image, {"name": AWKWARD}, id=images[1].pk)
    for lookup in ({"name": AWKWARD}, {"name__icontains": "0% OF IT'S"}, {"name__contains": F("name"), "stem": "b"}):
        assert lock_first_row(project.images.filter(**lookup), None) == images[1]
    assert [lock_first_row(project.images.filter(name__in=names), None) for names in ([], ["%s"])] == [None, None]


@on_postgresql
def test_only_these_statements_are_prepared(project):
    select(Image, stem="ours")
    project.images.filter(format="djangos").exists()
    with connection.cursor() as cursor:
        cursor.execute("SELECT string_agg(statement, '') FROM pg_prepared_statements")
        [kept] = cursor.fetchone()
    assert ('"stem" = $' in kept, '"format" =' in kept) == (True, False)


@on_postgresql
def test_a_connection_keeps_only_so_many_statements(project, monkeypatch):
    monkeypatch.setattr(running, "MOST_PREPARED", 3)
    assert [run_query(f"SELECT {number} + {{one}}", one=1) for number in range(20)][-1] == [(20,)]
    with connection.cursor() as cursor:
        assert cursor.execute("SELECT count(*) FROM pg_prepared_statements").fetchone()[0] <= 4


@pytest.mark.django_db(transaction=True)
def test_a_transaction_that_starts_with_such_a_statement_can_be_rolled_back(project):
    image = make_image(project)
    with transaction.atomic():
        update(Image, {"name": "changed"}, id=image.pk)
        transaction.set_rollback(True)
    assert names_after(project.pk, "") == ["a.png"]


def test_statements_work_after_one_has_failed(project):
    image = make_image(project)
    with pytest.raises(IntegrityError), transaction.atomic():
        insert(verdict(image, decision="maybe"))
    insert(verdict(image))
    assert image.verdicts.count() == 1


@on_postgresql
def test_a_plan_made_for_a_small_table_is_not_kept_once_it_has_grown(project, monkeypatch):
    def scans():
        with connection.cursor() as cursor:
            cursor.execute("SELECT seq_scan FROM pg_stat_xact_user_tables WHERE relname = 'datasets_image'")
            return cursor.fetchone()[0]

    image = make_image(project)
    connection.cursor().execute("ANALYZE datasets_image")
    for _ in range(10):  # after five, PostgreSQL settles on one plan
        select(Image, id=image.pk)
    insert(*(Image(project=project, name=str(n), width=2, height=1, shuffle=n) for n in range(2000)))
    before = scans()
    monkeypatch.setattr(running._kept, "plans_expire", 0)
    assert select(Image, id=image.pk) == [image]
    assert scans() == before


@on_postgresql
@pytest.mark.django_db(transaction=True)
def test_a_lost_connection_is_djangos_error_and_the_next_one_works(project):
    make_image(project)
    assert names_after(project.pk, "") == ["a.png"]
    with closing(connection.copy()) as other, other.cursor() as cursor:
        cursor.execute("SELECT pg_terminate_backend(%s, 60000)", [connection.connection.info.backend_pid])
    for _ in range(2):  # on finding that it is lost, and once that is known
        with pytest.raises((OperationalError, InterfaceError)):
            names_after(project.pk, "")
    close_old_connections()
    assert names_after(project.pk, "") == ["a.png"]


@on_postgresql
@pytest.mark.django_db(transaction=True)
def test_a_connection_that_is_lost_between_two_requests_is_replaced(project):
    make_image(project)
    assert names_after(project.pk, "") == ["a.png"]
    with closing(connection.copy()) as other, other.cursor() as cursor:
        cursor.execute("SELECT pg_terminate_backend(%s, 60000)", [connection.connection.info.backend_pid])
    close_old_connections()  # as a request starts
    assert names_after(project.pk, "") == ["a.png"]
