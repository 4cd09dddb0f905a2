"""Truemark as its users run it: real processes, with a data folder of their own."""

import functools
import os
import random
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def missing(what):
    """A developer's machine may lack a browser or a server. CI may not."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(what)


def find_chromium():
    names = [os.environ.get("TRUEMARK_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    names.append("/Applications/Google Chrome.app/Contents/MacOS/Google Chrome")
    return next(filter(None, map(shutil.which, filter(None, names))), None)


def program(name, package):
    """Debian keeps PostgreSQL's server programs off PATH, and PgBouncer off all but root's."""
    folders = [
        os.environ["PATH"],
        "/usr/sbin",
        *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)),
    ]
    return shutil.which(name, path=os.pathsep.join(folders)) or missing(f"this test needs {name} on PATH ({package})")


def free_port():
    """Below those that the system gives to outgoing connections, so that it is still free after a restart."""
    while True:
        port = random.SystemRandom().randrange(10_000, 32_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(condition, seconds=120, pause=0.02):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(pause)
    return result


@contextmanager
def process(command, **options):
    child = subprocess.Popen(command, start_new_session=True, **options)
    try:
        yield child
    finally:
        child.terminate()
        with suppress(subprocess.TimeoutExpired):
            child.wait(20)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()


class Install:
    def __init__(self, folder, **environment):
        self.folder = folder
        # A developer's own database, bucket and keys must play no part.
        own = {
            name: value for name, value in os.environ.items() if not name.startswith(("DJANGO_", "DATABASE_", "AWS_"))
        }
        self.environment = own | {"TRUEMARK_DATA": str(folder), "AWS_EC2_METADATA_DISABLED": "true"} | environment

    def migrated(self):
        """Gives it an empty SQLite database, in place of the ten seconds that its first command would take."""
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "truemark.sqlite3").write_bytes(_empty_database())
        return self

    def _command(self, arguments):
        return [sys.executable, "-m", "labeler", *map(str, arguments)]

    def run(self, *arguments, status=0, **options):
        command = self._command(arguments)
        result = subprocess.run(command, env=self.environment, capture_output=True, text=True, **options)
        assert result.returncode == status, result.stdout + result.stderr
        assert "Traceback" not in result.stderr
        return result

    def start(self, *arguments, **options):
        return process(self._command(arguments), env=self.environment, **options)

    @contextmanager
    def up(self, *arguments):
        """Yields the sign-in link."""
        with self.start("up", "--port", free_port(), *arguments, stdout=subprocess.PIPE, text=True) as server:
            self.server = server
            yield next(match[0] for line in server.stdout if (match := re.search(r"http\S+/sign-in/\S+", line)))

    def count(self, rows):
        with closing(sqlite3.connect(self.folder / "truemark.sqlite3", timeout=30)) as database:
            return database.execute(f"SELECT COUNT(*) FROM {rows}").fetchone()[0]


@functools.cache
def _empty_database():
    with tempfile.TemporaryDirectory() as folder:
        Install(Path(folder)).run("check")
        return Path(folder, "truemark.sqlite3").read_bytes()
