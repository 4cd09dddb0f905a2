"""A backup is a folder with one snapshot of the database, and every file that the snapshot can refer to."""

import os
import shutil
import sqlite3
import subprocess
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files.storage import Storage, default_storage
from django.db import connection
from filelock import FileLock, Timeout

from judging.errors import Refused
from labeler.datasets.files import ORIGINALS, content_hash
from labeler.operations.convert_snapshots import load_into_postgresql
from labeler.operations.originals import names_under, promised_hash
from labeler.storage import AtomicStorage

SNAPSHOTS = {"sqlite": "database.sqlite3", "postgresql": "database.pgdump"}
UPLOADS = "uploads"  # archives that are not unpacked yet


@dataclass
class Copying:
    on_file: Callable[[], None] = lambda: None
    counts: Counter[str] = field(default_factory=Counter)
    damaged: list[str] = field(default_factory=list)

    def copy_files(self, source: Storage, target: Storage) -> None:
        """Copies the files that the target lacks. A stored file never changes, so its name is enough to go by."""
        # Uploads go first: one that vanishes meanwhile has been unpacked into originals.
        for folder in (UPLOADS, ORIGINALS):
            for name in names_under(source, folder):
                self.on_file()
                self.counts["there already" if target.exists(name) else self._copy(source, target, name)] += 1

    def _copy(self, source: Storage, target: Storage, name: str) -> str:
        try:
            with source.open(name) as file:
                if name.startswith(ORIGINALS) and content_hash(file) != promised_hash(name):
                    self.damaged.append(name)
                    return "damaged"
                target.save(name, file)
        except FileNotFoundError:
            return "gone meanwhile"
        return "copied"


def back_up(folder: Path, copying: Copying) -> None:
    """Takes a snapshot and then copies the files, while people work: a file is stored before any row names it."""
    if not _has_tables():
        raise Refused("There is nothing to back up: the database is empty. Check TRUEMARK_DATA and DATABASE_URL.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    snapshot = folder / SNAPSHOTS[connection.vendor]
    partial = snapshot.with_suffix(".partial")
    try:
        with FileLock(folder / "backup.lock", blocking=False):
            partial.unlink(missing_ok=True)
            partial.touch(mode=0o600)
            _take_snapshot(partial)
            copying.copy_files(default_storage, _files_in(folder))
            if settings.ROUTES_FILE.is_file():
                shutil.copyfile(settings.ROUTES_FILE, folder / "routes.toml")
            partial.replace(snapshot)  # until now, the folder was still a whole backup of the time before
            for name in set(SNAPSHOTS.values()) - {snapshot.name}:  # from before a move to this kind of database
                (folder / name).unlink(missing_ok=True)
    except Timeout:
        raise Refused(f"Another backup is being written to {folder}.") from None


def restore(folder: Path, copying: Copying, *, files_only: bool = False) -> None:
    """Copies the files and then loads the database in one piece, so a restore that was cut short can be run again."""
    found = [vendor for vendor, name in SNAPSHOTS.items() if (folder / name).is_file()]
    if not found:
        raise Refused(f"{folder} is not a finished backup: it has no {' or '.join(SNAPSHOTS.values())}.")
    kind = connection.vendor if connection.vendor in found else "sqlite"  # which either database can load
    if not files_only and kind not in found:
        raise Refused(
            f"{folder} is a backup of PostgreSQL, so DATABASE_URL has to name one. To move a project to SQLite, "
            "export it with `--format archive` and import that."
        )
    if not files_only and _has_tables():
        raise Refused("The database is in use. Restore into a new one, by setting TRUEMARK_DATA or DATABASE_URL.")
    copying.copy_files(_files_in(folder), default_storage)
    if files_only:
        return
    if (folder / "routes.toml").is_file() and not settings.ROUTES_FILE.exists():
        shutil.copyfile(folder / "routes.toml", settings.ROUTES_FILE)
    if kind == "sqlite":
        _load_sqlite(folder / SNAPSHOTS[kind])
    else:
        with (folder / SNAPSHOTS[kind]).open("rb") as file:
            _run_client("pg_restore", ["--single-transaction", "--no-owner", "--no-privileges"], stdin=file)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")  # a backup holds no statistics, and queues would be planned badly without


def _files_in(folder: Path) -> Storage:
    return AtomicStorage(folder / "files")


def _has_tables() -> bool:
    return bool(connection.introspection.table_names())


def _take_snapshot(path: Path) -> None:
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(path)])
    with path.open("ab") as file:
        if connection.vendor == "postgresql":
            _run_client("pg_dump", ["--format=custom", "--no-owner", "--no-privileges"], stdout=file)
        os.fsync(file.fileno())


def _load_sqlite(path: Path) -> None:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as snapshot:
            if (finding := snapshot.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise Refused(f"{path} is damaged: {finding}")
            if connection.vendor == "sqlite":
                snapshot.backup(connection.connection)
            else:
                load_into_postgresql(snapshot)
    except sqlite3.DatabaseError as error:
        raise Refused(f"{path} cannot be restored: {error}") from error


def _run_client(
    program: str, options: list[str], stdin: IO[bytes] | None = None, stdout: IO[bytes] | None = None
) -> None:
    if not shutil.which(program):
        raise Refused(f"This needs {program} on PATH, of the server's version or a later one.")
    # Django gives psql's arguments, which end with the database's name, and puts the password in the environment.
    arguments, secrets = connection.client.settings_to_cmd_args_env(connection.settings_dict, [*options, "--dbname"])
    command, environment = [program, *arguments[1:]], os.environ | (secrets or {})
    result = subprocess.run(command, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE, env=environment, text=True)
    if result.returncode:
        raise Refused(f"{program} failed: {result.stderr.strip()}")
