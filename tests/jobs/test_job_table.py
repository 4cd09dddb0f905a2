import itertools
import shutil
import threading

import pytest
from django.db import connection
from django.db.models import Q
from psycopg.errors import DiskFull

from judging.errors import Refused
from labeler.exchange.imports import add_images, claim_batches, read_files
from labeler.exchange.imports.start_imports import import_paths
from labeler.exchange.job_kinds import IMPORT
from labeler.gallery.job_kinds import BULK
from labeler.jobs.control import add_items, cancel_job, retry_job, start_job
from labeler.jobs.models import Item
from labeler.jobs.progress import WORTH_KEEPING, progress_of, record_ended_jobs
from labeler.jobs.run_items import MAX_ATTEMPTS, STORAGE_WAITS, claim, next_ready, run_item, run_next
from labeler.jobs.terminal import finish_job
from labeler.storage import StorageFailed
from tests.build import (
    box,
    fx_box,
    fx_file,
    import_files,
    let_leases_expire,
    make_image,
    picture_bytes,
    run_jobs,
    start,
    write_files,
)


@pytest.fixture
def job(project, tmp_path, monkeypatch):
    """Three items, which run one at a time."""
    monkeypatch.setattr(claim_batches, "MOST_FILES", 1)
    return import_paths(project, [write_files(tmp_path, {f"{name}.png": picture_bytes() for name in "abc"})])


def summary(job):
    return progress_of([job])[0].summary


def test_a_worker_that_lost_its_lease_stores_nothing(project, job):
    slow = claim(Q())
    let_leases_expire()
    quick = claim(Q())
    run_item(slow)
    assert (quick.pk, project.images.count()) == (slow.pk, 0)
    run_item(quick)
    assert project.images.count() == 1


def test_an_item_that_kills_its_worker_every_time_is_set_aside(job):
    for _ in range(MAX_ATTEMPTS):
        assert claim(Q()).name == "a.png"
        let_leases_expire()
    run_jobs()
    assert summary(job) == "2 done, 1 failed"


def test_items_that_died_together_are_tried_again_one_at_a_time(transactional_db, job, monkeypatch):
    claim(Q()), claim(Q())
    let_leases_expire()
    import_item, order = read_files.import_item, []

    def in_another_thread():
        run_jobs()
        connection.close()

    def note(item):
        order.append(item.name)
        if item.name == "a.png":
            thread = threading.Thread(target=in_another_thread)
            thread.start()
            thread.join()
        return import_item(item)

    monkeypatch.setattr(read_files, "import_item", note)
    run_jobs()
    assert (order, summary(job)) == (["a.png", "c.png", "b.png"], "3 done")


def test_storage_that_stays_down_stops_the_job_and_a_retry_finishes_it(job, lead, monkeypatch):
    def refuse(item):
        raise StorageFailed("The bucket cannot be reached")

    with monkeypatch.context() as patch:
        patch.setattr(read_files, "import_item", refuse)
        for _ in range(STORAGE_WAITS + 1):
            assert summary(job) == "3 waiting"
            job.items.update(not_before=None)
            run_jobs()
    assert "The bucket cannot be reached. Put that right" in lead.get(f"jobs/{job.pk}/").text
    lead.post(f"jobs/{job.pk}/retry/")
    run_jobs()
    assert summary(job) == "3 done"


def test_an_import_that_is_cut_short_says_so_once_its_lease_ends(project, tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_paths(project, [write_files(tmp_path, {"a.png": picture_bytes()})], on_file=interrupt)
    let_leases_expire()
    run_jobs()
    assert "never arrived" in project.jobs.get().items.get(state="failed").outcome


def test_a_large_job_is_counted_once_it_has_ended_and_again_when_it_goes_on(project, django_assert_num_queries):
    def fresh():
        return project.jobs.get()

    start_job(project, BULK, "Large", [Item(state="failed") for _ in range(WORTH_KEEPING)], None)
    assert summary(fresh()) == "1,000 failed"
    job = fresh()
    with django_assert_num_queries(0):
        assert summary(job) == "1,000 failed"
    retry_job(job)
    assert summary(job) == summary(fresh()) == "1,000 waiting"
    cancel_job(job)
    assert summary(fresh()) == "1,000 cancelled"
    add_items(job, [Item()])
    assert summary(fresh()) == "1 waiting, 1,000 cancelled"


def test_counts_that_a_retry_overtook_are_not_kept(project):
    job = start_job(project, BULK, "Large", [Item(state="failed") for _ in range(WORTH_KEEPING)], None)
    retried = []

    def retry_before_keeping(execute, sql, *rest):
        if sql.startswith("UPDATE") and not retried:
            retried.append(job)
            retry_job(job)
        return execute(sql, *rest)

    with connection.execute_wrapper(retry_before_keeping):
        assert summary(project.jobs.get()) == "1,000 failed"
    assert summary(project.jobs.get()) == "1,000 waiting"


@pytest.mark.parametrize("together", [1, 3])
def test_an_unexpected_error_is_retried_then_shown_and_stores_nothing(project, job, lead, monkeypatch, together):
    def fail_after_adding(image):
        if image.name == "b.png":
            raise OSError("disk full")

    monkeypatch.setattr(claim_batches, "MOST_FILES", together)
    monkeypatch.setattr(add_images, "adopt_frame", fail_after_adding)
    run_jobs()
    assert (job.items.get(name="b.png").attempts, project.images.count()) == (MAX_ATTEMPTS, 2)
    assert "OSError: disk full" in lead.get(f"jobs/{job.pk}/").text


def test_a_refusal_that_ends_a_batch_fails_only_the_guilty_item(job, monkeypatch):
    def refuse(image):
        if image.name == "b.png":
            raise Refused("not this one")

    monkeypatch.setattr(claim_batches, "MOST_FILES", 3)
    monkeypatch.setattr(add_images, "adopt_frame", refuse)
    run_jobs()
    assert list(job.items.order_by("pk").values_list("state", flat=True)) == ["done", "failed", "done"]


def test_cancelling_keeps_what_is_done_and_retrying_does_the_rest(project, job, lead):
    run_next(Q())
    running = claim(Q())
    lead.post(f"jobs/{job.pk}/cancel/")
    run_item(running)
    run_jobs()
    assert (summary(job), project.images.count()) == ("1 done, 2 cancelled", 1)
    lead.post(f"jobs/{job.pk}/retry/")
    run_jobs()
    assert (summary(job), project.images.count()) == ("3 done", 3)


def test_marks_wait_for_an_image_that_another_worker_is_importing(project, tmp_path):
    import_paths(project, [write_files(tmp_path, {"a.json": fx_file(), "a.png": picture_bytes()})])
    assert (claim(Q()).name, claim(Q())) == ("a.png", None)


def test_a_job_that_waits_holds_up_no_other(project):
    def job_of(name, *stages):
        return start_job(project, BULK, name, [Item(name=f"{name}{stage}", stage=stage) for stage in stages], None)

    staged, follower = job_of("staged", 0, 1), job_of("follower", 0)
    project.jobs.filter(pk=follower.pk).update(after=staged)
    job_of("free", 2)
    assert [claim(Q()).name, claim(Q()).name, claim(Q())] == ["staged0", "free2", None]
    staged.items.filter(stage=0).update(state="failed")
    assert [claim(Q()).name, claim(Q())] == ["staged1", None]
    staged.items.update(state="done")
    assert claim(Q()).name == "follower0"


def test_an_imports_label_file_is_on_the_first_page_however_many_photos_come_before_it(project, viewer):
    items = [*(Item(name=f"{number}.png", stage=2) for number in range(101)), Item(name="labels.json", stage=6)]
    assert "labels.json" in viewer.get(f"jobs/{start_job(project, IMPORT, 'Import', items, None).pk}/").text


def test_without_the_model_the_page_says_what_to_do_and_manual_work_goes_on(project, lead, routes_file, tmp_path):
    routes_file.write_text(f'[detr]\nmodel = "{tmp_path}"')
    for name in ("a.png", "b.png"):
        make_image(project, name)
    lead.post("annotate/")
    run_next(Q())
    assert summary(project.jobs.get()) == "2 failed"
    assert "The model could not run" in lead.get("").text
    assert "then retry" in lead.get("").text.lower()
    assert lead.review(added={"a": box("cat").model_dump()})["image"]["name"] == "a.png"


def test_annotating_takes_only_images_that_need_it(project, detector, tmp_path):
    files = {"bare.png": picture_bytes(), "marked.png": picture_bytes(), "marked.json": fx_file(fx_box("cat"))}
    import_files(project, tmp_path, files)
    job = start(project, annotate={})
    assert [item.name for item in job.items.all()] == ["bare.png"]
    assert start(project, annotate={}) is None, "it is on its way already"
    run_jobs()
    assert (summary(job), start(project, annotate={})) == ("1 done", None)
    other = start(project, annotate={"min_score": 0.2})
    assert [item.name for item in other.items.all()] == ["bare.png"]


@pytest.mark.parametrize("statement", range(4))
def test_a_later_stage_waits_for_what_an_archive_adds_as_it_ends(project, statement):
    job = start_job(project, IMPORT, "x", [Item(name="images.zip", state="running"), Item(name="c", stage=6)], None)
    counter = itertools.count()

    def end_the_archive_before(execute, *arguments):
        if next(counter) == statement:
            job.items.filter(stage=0).update(state="done")
            add_items(job, [Item(name="a.png", stage=2)])
        return execute(*arguments)

    with connection.execute_wrapper(end_the_archive_before):
        assert next_ready(Q()) != job.items.get(name="c").pk


def test_an_earlier_jobs_last_stage_goes_before_a_later_jobs_first(project):
    start_job(project, IMPORT, "earlier", [Item(name="labels", stage=6)], None)
    start_job(project, BULK, "later", [Item(name="accept")], None)
    assert [claim(Q()).name, claim(Q()).name] == ["labels", "accept"]


def test_a_job_is_said_to_have_ended_once_each_time_that_it_does(project, job):
    def endings():
        record_ended_jobs()
        rows = project.events.filter(name="job.ended").order_by("pk")
        return [(row.details["job"], row.details["state"], row.details["counts"]) for row in rows]

    assert endings() == []
    cancel_job(job)
    assert endings() == endings() == [(job.pk, "cancelled", {"cancelled": 3})]
    retry_job(job)
    assert len(endings()) == 1
    run_jobs()
    assert endings()[1:] == [(job.pk, "done", {"done": 3})]


def test_on_a_full_disk_a_command_stops_at_once_and_the_server_is_not_ready(job, client, settings, monkeypatch):
    usage = shutil.disk_usage(settings.DATA_DIR)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage._replace(free=4096))
    with pytest.raises(StorageFailed, match=f"The disk that holds {settings.DATA_DIR} is full"):
        finish_job(job)
    assert client.get("/readyz").status_code == 503


def test_a_command_does_not_wait_for_a_postgresql_whose_disk_is_full(job):
    def refuse(*arguments):
        with connection.wrap_database_errors:
            raise type("Full", (connection.Database.OperationalError,), {"sqlstate": DiskFull.sqlstate})("no space")

    with connection.execute_wrapper(refuse), pytest.raises(StorageFailed, match="PostgreSQL's disk is full"):
        finish_job(job)
