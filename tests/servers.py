"""Truemark as its users run it: real processes, with a data folder of their own."""

import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress

import pytest

CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def missing(what):
    """A developer's machine may lack a browser or a server. CI may not."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(what)


def find_chromium():
    names = [os.environ.get("TRUEMARK_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    names.append("/Applications/Google Chrome.app/Contents/MacOS/Google Chrome")
    return next(filter(None, map(shutil.which, filter(None, names))), None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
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


@contextmanager
def redis(port):
    if not shutil.which("redis-server"):
        missing("the Celery tests need redis-server on PATH (apt install redis-server)")
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with process(command, stdout=subprocess.PIPE, text=True) as server:
        assert any("Ready to accept" in line for line in server.stdout)
        yield


class Install:
    def __init__(self, folder, **environment):
        self.folder = folder
        self.environment = os.environ | {"TRUEMARK_DATA": str(folder)} | environment
        for name in ("DJANGO_SETTINGS_MODULE", "DATABASE_URL"):
            self.environment.pop(name, None)

    def _command(self, arguments):
        return [sys.executable, "-m", "labeler", *map(str, arguments)]

    def run(self, *arguments, status=0):
        result = subprocess.run(self._command(arguments), env=self.environment, capture_output=True, text=True)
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
