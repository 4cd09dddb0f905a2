"""Runs the web server and the workers as child processes, and restarts any that dies."""

import logging
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from django.conf import settings

from judging.errors import Refused

STOP_SECONDS = 10
POLL_SECONDS = 0.2
RESTART_SECONDS = 1
logger = logging.getLogger(__name__)


def require_free_port(host: str, port: int) -> str:
    """Refuses a busy port, which the web server would share without a word. Returns the host's address."""
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server((str(address[0]), port), family=family).close()
    except (OSError, OverflowError) as error:
        raise Refused(f"Cannot listen on {host}:{port} ({error}). Choose another with --host or --port.") from None
    return str(address[0])


def serve(address: str, port: int, processes: int, lanes: Sequence[str], on_ready: Callable[[], None]) -> None:
    python, parent = [sys.executable, "-m"], str(os.getpid())
    commands = {"web server": [*python, "labeler.operations.web", address, str(port), str(processes), parent]}
    commands |= {f"{lane} worker": [*python, "labeler", "worker", "--lane", lane, "--parent", parent] for lane in lanes}
    children: dict[str, subprocess.Popen[bytes]] = {}
    with ExitStack() as cleanup:
        if settings.METRICS_TOKEN:  # where the web processes add up their counts
            folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="truemark-metrics-"))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        cleanup.callback(lambda: _stop(list(children.values())))
        web = children["web server"] = subprocess.Popen(commands["web server"])
        while not _is_listening(address, port):
            if web.poll() is not None:
                raise Refused(f"The web server stopped with status {web.returncode}.")
            time.sleep(POLL_SECONDS)
        on_ready()
        while True:
            for name, command in commands.items():
                if name not in children or (status := children[name].poll()) is not None:
                    if name in children:
                        logger.warning("The %s ended with status %s, and is started again", name, status)
                    children[name] = subprocess.Popen(command)
            time.sleep(RESTART_SECONDS)


def _is_listening(address: str, port: int) -> bool:
    try:
        socket.create_connection(({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address), port), 1).close()
    except OSError:
        return False
    return True


def _stop(children: list[subprocess.Popen[bytes]]) -> None:
    for child in children:
        child.terminate()
    for child in children:
        try:
            child.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            child.kill()
