import io
import json
import zipfile
from hashlib import sha256

import pytest
from django.core.management import CommandError, call_command
from django.db import models

from labeler.datasets.models import Mark
from labeler.datasets.state import IMAGE_COLUMNS, refresh_state
from labeler.exchange.archive import tables
from labeler.jobs.progress import progress_of
from labeler.projects.models import Project
from labeler.review.models import Order
from labeler.review.queues import add_queue
from tests.build import Reviewer, cat_and_dog, export, import_files, make_image, run_jobs, street_inventory, write_files
from tests.exchange.files import failures
from tests.servers import Install


@pytest.fixture
def worked_on(project, first, second):
    """A fix, a rejection, an inventory, and a blind round that is half done."""
    project.guidelines = "Tight boxes."
    project.save()
    make_image(project, "a.png", cat_and_dog())
    first.review(fix={"cat": {"label": "lynx"}})
    make_image(project, "b.png", inventory=street_inventory())
    second.review(reject=["bicycle"])
    make_image(project, "c.png", cat_and_dog())
    first.review(add_queue(project, "twice", {"name": "c"}, Order.NAME, 2))
    return project


def story(project):
    """What the project says, without the ids that may differ."""
    files = export(project, "jsonl", everything=True, images=True) | export(project, "strap")
    reviews = [
        (review.judge, review.user, review.created, [row.to_mark() for row in review.annotation.mark_rows()])
        for image in project.images.order_by("name")
        for review in image.reviews.order_by("pk")
    ]
    roles = set(project.memberships.values_list("user", "role"))
    return {name: data for name, data in files.items() if "." in name and name != "manifest.json"}, reviews, roles


def test_an_archive_restores_beside_its_original_and_work_goes_on_in_it(worked_on, second, tmp_path):
    call_command("import", "copy", write_files(tmp_path, export(worked_on, "archive")))
    copy = Project.objects.get(slug="copy")
    assert (story(copy), copy.guidelines) == (story(worked_on), "Tight boxes.")
    for image in copy.images.all():
        stored = [getattr(image, column) for column in IMAGE_COLUMNS]
        refresh_state(image)
        assert [getattr(image, column) for column in IMAGE_COLUMNS] == stored
    Reviewer(second.user, second.client, copy).review()
    assert [project.images.get(name="c.png").state for project in (copy, worked_on)] == ["reviewed", "collecting"]
    assert make_image(copy, "new.png", cat_and_dog()).marks.first().pk == Mark.objects.latest("pk").pk - 1


def test_a_download_restores_on_another_install_down_to_the_bytes(worked_on, owner, tmp_path):
    owner.post("export/", format="archive", marks="accepted")
    run_jobs()
    (tmp_path / "a.zip").write_bytes(owner.get(f"jobs/{worked_on.jobs.get().pk}/download/").getvalue())
    elsewhere = Install(tmp_path / "data").migrated()
    assert "first, owner, second" in elsewhere.run("import", "Street", tmp_path / "a.zip").stdout
    elsewhere.run("export", "street", "--format", "fx", "--out", tmp_path / "out")
    assert (tmp_path / "out/SHA256SUMS").read_bytes() == export(worked_on)["SHA256SUMS"]


@pytest.mark.parametrize(("change", "cause"), [(b"[]\n", "has changed"), (None, "is missing")])
def test_a_damaged_archive_restores_nothing(worked_on, tmp_path, change, cause):
    files = export(worked_on, "archive") | {"tables/datasets.Mark.rows": change}
    with pytest.raises(CommandError, match=f"datasets.Mark.rows: it {cause}"):
        call_command("import", "copy", write_files(tmp_path, {name: data for name, data in files.items() if data}))
    assert Project.objects.count() == 1


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("manifest.json", b'"version": 1', b'"version": 2'), ("tables/datasets.Mark.rows", b'"shape"', b'"form"')],
)
def test_an_archive_from_a_later_version_is_refused_whole(worked_on, tmp_path, name, old, new):
    with pytest.raises(CommandError, match="newer Truemark"):
        call_command("import", "copy", edited(worked_on, tmp_path, name, lambda data: data.replace(old, new)))
    assert Project.objects.count() == 1


def test_a_column_that_an_older_archive_lacks_gets_its_default(worked_on, tmp_path):
    def without_extra(data):
        rows = [json.loads(line) for line in data.splitlines()]
        place = rows[0].index("extra")
        return "".join(json.dumps(row[:place] + row[place + 1 :]) + "\n" for row in rows).encode()

    call_command("import", "copy", edited(worked_on, tmp_path, "tables/datasets.Mark.rows", without_extra))
    assert story(Project.objects.get(slug="copy")) == story(worked_on)


def edited(project, folder, name, change):
    files = export(project, "archive")
    before, files[name] = files[name], change(files[name])
    files["SHA256SUMS"] = files["SHA256SUMS"].replace(
        *(sha256(one).hexdigest().encode() for one in (before, files[name]))
    )
    return write_files(folder, files)


def test_a_restored_job_counts_no_items_since_it_has_none(project, tmp_path):
    project.jobs.create(kind="import", title="Import", final_counts={"done": 5000})
    call_command("import", "copy", write_files(tmp_path, export(project, "archive")))
    assert [progress.total for progress in progress_of(Project.objects.get(slug="copy").jobs.all())] == [0]


def test_an_archive_never_goes_into_a_project_that_exists(worked_on, tmp_path):
    files = export(worked_on, "archive")
    with pytest.raises(CommandError, match="already one named"):
        call_command("import", "street", write_files(tmp_path, files))
    assert "the operator restores it" in failures(import_files(worked_on, tmp_path, {}))["manifest.json"]
    assert worked_on.images.count() == 3


def test_an_archive_is_for_owners_and_holds_no_secret(worked_on, owner, lead):
    assert lead.post("export/", format="archive", marks="accepted").status_code == 403
    owner.post("export/", format="archive", marks="accepted")
    run_jobs()
    link = f"jobs/{worked_on.jobs.get().pk}/download/"
    assert lead.get(link).status_code == 403
    assert not [
        name for name in zipfile.ZipFile(io.BytesIO(owner.get(link).getvalue())).namelist() if "accounts" in name
    ]


def test_a_new_column_that_could_hold_an_id_is_thought_about():
    """Add it to `IDS` if it holds ids of rows, and here if it does not."""
    plain = "settings plan filters category coco_id scene geometry mask extra strap row criteria evidence signals"
    plain += " box place mistakes shown content work ranking sizes forecast rungs ladders values keypoints"
    plain += " colors materials functions categories edited indices imported given final_counts labels examples scores"
    plain += " binned defined better_box project_names groups certificates audit fields judge_scores"
    for model in tables.archived_models():
        for column in tables.columns_of(model):
            if isinstance(column, models.JSONField | models.BigIntegerField):
                assert tables.table_named_by(column) or column.name in plain.split(), column
