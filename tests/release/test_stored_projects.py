"""Each release leaves a project in `stored/`, as a backup and as an archive. Never change or replace one."""

import io
import json
import os
import sqlite3
import zipfile
from contextlib import closing
from unittest import mock
from urllib.parse import urlsplit

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from labeler.projects.models import Project
from tests.build import exported_labels, import_files, picture_bytes, run_jobs
from tests.release.telling import PASSWORD, STORED, answers, exports, lost, script_with
from tests.servers import Install

of_each_release = pytest.mark.parametrize("folder", sorted(path.stem for path in STORED.glob("*.zip")), indirect=True)
NEW_FINDINGS = {"0.1.0": 2}  # from a rule that is newer than the release


@pytest.fixture
def folder(request, tmp_path):
    """The first release's, unless the test asks for each."""
    with zipfile.ZipFile(STORED / f"{getattr(request, 'param', '0.1.0')}.zip") as stored:
        stored.extractall(tmp_path / "stored")
    return tmp_path / "stored"


@pytest.fixture
def told(folder):
    return json.loads((folder / "told.json").read_text())


@pytest.fixture
def install(transactional_db, tmp_path, monkeypatch):
    """A new one, with an empty database of the kind under test, which takes the test database's place."""
    name, variables = str(tmp_path / "data/truemark.sqlite3"), {}
    (tmp_path / "data").mkdir()
    if connection.vendor == "postgresql":
        name = f"{connection.settings_dict['NAME']}_restored"
        variables["DATABASE_URL"] = urlsplit(os.environ["DATABASE_URL"])._replace(path=f"/{name}").geturl()
        with connection.cursor() as cursor:
            cursor.execute(f'DROP DATABASE IF EXISTS "{name}"')
            cursor.execute(f'CREATE DATABASE "{name}"')
    with monkeypatch.context() as patch:
        connection.close()
        patch.setitem(connection.settings_dict, "NAME", name)
        yield Install(tmp_path / "data", **variables)
        connection.close()
    if variables:
        with connection.cursor() as cursor:
            cursor.execute(f'DROP DATABASE "{name}" WITH (FORCE)')


@pytest.fixture
def upgraded(install, folder, settings):
    """Real commands restore and migrate it. The backups are of SQLite, so on PostgreSQL this is a team's move."""
    install.run("restore", folder / "backup")
    assert "all is well" in install.run("check").stdout
    settings.MEDIA_ROOT = install.folder / "files"
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.PBKDF2PasswordHasher"]
    return Project.objects.get()


@of_each_release
def test_a_stored_project_opens_whole_and_its_unfinished_work_goes_on(upgraded, told, client, tmp_path):
    owner, first = (script_with(told["tokens"][name]) for name in ("owner", "first"))
    # An assignment's pace and expected end depend on the day on which they are asked for.
    with mock.patch("django.utils.timezone.now", return_value=upgraded.jobs.latest("pk").created):
        changes = list(lost(told["answers"], answers(owner)))
    assert [one for one in changes if not one.endswith("findings was [], and is ['undirected-without-note']")] == []
    assert len(changes) == NEW_FINDINGS.get(told.get("release", "0.1.0"), 0)
    assert list(lost(told["exports"], exports(upgraded))) == []

    client.post("/sign-in/", {"username": "owner", "password": PASSWORD})
    pages = ["", "images/", "jobs/", "certificates/", *(f"images/{one.pk}/history/" for one in upgraded.images.all())]
    assert {client.get(f"/projects/street/{page}").status_code for page in pages} == {200}

    assert [draft["work"] for draft in first.post("queue/next/")["drafts"]] == [told["draft"]]
    [mark] = told["item"]["marks"]
    first.post(f"/api/v1/leases/{told['item']['lease']}/submit/", verdicts={mark["id"]: "accept"})
    run_jobs()
    download = zipfile.ZipFile(io.BytesIO(owner.send("GET", f"exports/{told['export']}/download/").getvalue()))
    assert b"stoat" in download.read("open.png.annotations.json")
    import_files(upgraded, tmp_path / "late", {"late.png": picture_bytes()})
    assert exported_labels(upgraded, "late.png", everything=True) == ["otter"]


@pytest.mark.skipif(connection.vendor != "postgresql", reason="only PostgreSQL reads a backup row by row")
def test_a_backup_that_postgresql_cannot_take_leaves_it_empty(install, folder, settings):
    settings.MEDIA_ROOT, settings.MIGRATION_MODULES = install.folder / "files", {}  # even under --nomigrations

    def refusal_after(change):
        with closing(sqlite3.connect(folder / "backup/database.sqlite3")) as database:
            database.executescript(change)
        with pytest.raises(CommandError) as refusal:
            call_command("restore", folder / "backup")
        connection.close()
        assert connection.introspection.table_names() == []
        return str(refusal.value)

    few_tables = "DELETE FROM django_migrations WHERE app NOT IN ('accounts', 'auth', 'contenttypes')"
    connection.cursor().execute("SET search_path = nowhere")  # like a role that may make no tables
    assert "The database cannot be used" in refusal_after(few_tables)
    assert "a row that it lacks" in refusal_after("INSERT INTO accounts_user_groups VALUES (1, 1, 99)")
    assert "cannot hold a row of accounts_user" in refusal_after("UPDATE accounts_user SET last_login = 'soon'")
    assert "A later version" in refusal_after("UPDATE django_migrations SET name = '9999_later' WHERE id = 1")


@of_each_release
def test_a_stored_archive_opens_whole(db, folder, told):
    call_command("import", "street", folder / "archive")
    # Ids are given anew, so these are the exports that hold none.
    now = exports(Project.objects.get(), ["fx", "strap", "trace"])
    wanted = {name: content for name, content in told["exports"].items() if name.startswith(("fx", "strap", "trace"))}
    assert list(lost(wanted, now)) == []


def test_a_loss_is_noticed_and_an_addition_is_not():
    then = {"marks": [{"label": "cat", "tag": "pet"}], "images": [1, 2]}
    now = {"marks": [{"label": "dog", "score": 1}], "images": [1], "clips": []}
    assert list(lost(then, now)) == [
        " marks 0 label was 'cat', and is 'dog'",
        " marks 0 tag is gone",
        " images was [1, 2], and is [1]",
    ]
    assert any(STORED.glob("*.zip")), "or the tests above would have nothing to run on"
