import io
import resource
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command

from labeler.datasets.files import original_name, store_original
from labeler.datasets.models import Image, Mark
from labeler.datasets.tallies import count_states
from labeler.operations.backups import Copying
from labeler.storage import AtomicStorage
from tests.build import cat_and_dog, import_files, make_image, picture_bytes, write_files
from tests.servers import Install


@pytest.fixture
def images(project, first, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"
    made = [make_image(project, f"{c}.png", cat_and_dog(), data=picture_bytes(colour=c)) for c in ("blue", "red")]
    first.review(reject=["dog"])
    return made


def check(capsys, *flags, fails=False):
    capsys.readouterr()
    if fails:
        with pytest.raises(CommandError, match="problem"):
            call_command("check", *flags)
    else:
        call_command("check", *flags)
    return capsys.readouterr().out.splitlines()


def stored(image):
    return Path(default_storage.path(original_name(image.sha256)))


def test_check_names_wrong_states_and_changes_them_only_when_asked(project, images, capsys):
    assert check(capsys) == ["Checked 2 files and 2 images: all is well."]
    dog = images[0].marks.get(decision="reject")
    Mark.objects.filter(pk=dog.pk).update(decision="accept")
    Image.objects.filter(pk=images[1].pk).update(state="reviewed")
    for _ in range(2):
        assert check(capsys, fails=True) == [
            f"street: blue.png: mark {dog.pk}'s decision is 'accept', not 'reject'",
            "street: red.png: the image's state is 'reviewed', not 'unreviewed'",
            "street: its count of unreviewed images is 1 too high",
            "street: its count of reviewed images is 1 too low",
            "street: its counts of marks by label are wrong",
        ]
    assert check(capsys, "--only", "files") == ["Checked 2 files and 0 images: all is well."]
    assert check(capsys, "--repair")[0].endswith("(repaired)")
    assert "all is well" in check(capsys)[0]
    assert count_states(project) == {"reviewed": 1, "unreviewed": 1}


def test_damaged_and_missing_files_are_named_and_importing_again_heals_them(project, images, capsys, tmp_path):
    stored(images[0]).write_bytes(b"rot")
    stored(images[1]).unlink()
    damaged, missing = check(capsys, fails=True)
    assert (damaged.startswith("street: blue.png"), damaged.endswith("does not match its hash")) == (True, True)
    assert (missing.startswith("street: red.png"), missing.endswith("is missing")) == (True, True)
    check(capsys, "--repair", fails=True)
    assert default_storage.open(f"damaged/{images[0].sha256}").read() == b"rot"
    import_files(project, tmp_path / "in", {f"{c}.png": picture_bytes(colour=c) for c in ("blue", "red")})
    assert "all is well" in check(capsys)[0]


def test_check_reads_the_files_that_were_registered_in_place(project, capsys, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"
    files = {f"{c}.png": picture_bytes(colour=c) for c in ("blue", "green", "red")}
    import_files(project, tmp_path / "in", files, in_place=True)
    assert check(capsys) == ["Checked 3 files and 3 images: all is well."]
    (tmp_path / "in/blue.png").write_bytes(files["red.png"])
    (tmp_path / "in/red.png").unlink()
    changed, gone = check(capsys, fails=True)
    assert ("blue.png was registered in place, and has been changed" in changed, "cannot be read" in gone) == (
        True,
    ) * 2


def test_a_stored_file_that_is_no_image_is_checked_and_backed_up(db, capsys, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"
    name, backup = original_name(store_original(io.BytesIO(b"weights"))), AtomicStorage(tmp_path / "backup")
    assert check(capsys, "--repair") == ["Checked 1 file and 0 images: all is well."]
    Copying().copy_files(default_storage, backup)
    assert Path(backup.path(name)).read_bytes() == b"weights"
    Path(default_storage.path(name)).write_bytes(b"rot")
    assert check(capsys, fails=True) == [f"a stored file: its file, {name}, does not match its hash"]


@pytest.fixture(scope="module")
def backed_up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backed-up")
    assert "nothing to back up" in Install(folder / "empty").run("backup", folder / "backup", status=1).stderr
    install = Install(folder / "data").migrated()
    install.run("import", "p", write_files(folder / "in", {"a.png": picture_bytes()}))
    install.run("backup", folder / "backup")
    return install, folder / "backup"


def test_a_restore_overwrites_no_database_and_takes_no_broken_backup(backed_up, tmp_path):
    install, backup = backed_up
    assert "The database is in use" in install.run("restore", backup, status=1).stderr
    new, broken = Install(tmp_path / "new"), shutil.copytree(backup, tmp_path / "broken")
    assert "not a finished backup" in new.run("restore", tmp_path, status=1).stderr
    (broken / "database.sqlite3").write_bytes((backup / "database.sqlite3").read_bytes()[:50_000])
    assert "database.sqlite3" in new.run("restore", broken, status=1).stderr
    (broken / "database.sqlite3").rename(broken / "database.pgdump")
    assert "a backup of PostgreSQL" in new.run("restore", broken, status=1).stderr
    assert new.count("sqlite_master") == 0
    install.run("backup", broken)
    assert [path.name for path in broken.glob("database.*")] == ["database.sqlite3"]


def test_a_damaged_file_is_kept_out_of_a_backup_and_an_earlier_one_puts_it_back(backed_up, tmp_path):
    install, backup = backed_up
    [original] = install.folder.glob("files/originals/*/*")
    original.write_bytes(b"rot")
    assert original.name in install.run("backup", tmp_path / "later", status=1).stderr
    install.run("check", "--repair", status=1)
    install.run("restore", backup, "--files-only")
    assert original.read_bytes() == picture_bytes()


def test_a_database_that_a_later_version_has_changed_is_left_alone(backed_up, tmp_path):
    install = Install(shutil.copytree(backed_up[0].folder, tmp_path / "data"))
    with closing(sqlite3.connect(install.folder / "truemark.sqlite3")) as database, database:
        database.execute("INSERT INTO django_migrations VALUES (NULL, 'datasets', '9999_later', '2099-01-01')")
    assert "A later version" in install.run("user", "add", "someone", status=1).stderr
    assert install.count("accounts_user WHERE username = 'someone'") == 0


def test_a_disk_that_fills_in_mid_file_leaves_no_part_of_it(backed_up, tmp_path):
    def fill_at_eight_megabytes():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**23, 2**23))

    install = Install(shutil.copytree(backed_up[0].folder, tmp_path / "data"))
    folder = write_files(tmp_path / "in", {"big.bmp": picture_bytes((2400, 1600), format="BMP")})
    before = set(install.folder.glob("files/**/*"))
    result = install.run("import", "p", folder, status=1, preexec_fn=fill_at_eight_megabytes)
    assert "cannot be written to: File too large" in result.stderr
    assert not any(path.is_file() for path in set(install.folder.glob("files/**/*")) - before)
    install.run("import", "p", folder)
    assert install.count("datasets_image") == 2
