"""Runs the web server and the workers as child processes, and restarts a worker that dies."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence

from judging.errors import Refused

STOP_SECONDS = 10
POLL_SECONDS = 0.2
RESTART_SECONDS = 1


def require_free_port(host: str, port: int) -> str:
    """Returns the host's address. The web server would share a busy port without a word, so this looks first."""
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server((str(address[0]), port), family=family).close()
    except (OSError, OverflowError) as error:
        raise Refused(f"Cannot listen on {host}:{port} ({error}). Choose another with --host or --port.") from None
    return str(address[0])


def serve(address: str, port: int, lanes: Sequence[str], on_ready: Callable[[], None]) -> None:
    web_command = [
        sys.executable,
        "-m",
        "granian",
        "--interface",
        "wsgi",
        "--host",
        address,
        "--port",
        str(port),
    ]
    web_command += ["--blocking-threads", "8", "--log-level", "error", "--no-ws", "--respawn-failed-workers"]
    web_command += ["--workers-kill-timeout", "3", "labeler.wsgi:application"]
    web = subprocess.Popen(web_command)
    workers: dict[str, subprocess.Popen[bytes]] = {}
    try:
        while web.poll() is None and not _is_listening(address, port):
            time.sleep(POLL_SECONDS)
        if web.poll() is None:
            on_ready()
        while web.poll() is None:
            for lane in lanes:
                if lane not in workers or workers[lane].poll() is not None:
                    command = [
                        sys.executable,
                        "-m",
                        "labeler",
                        "worker",
                        "--lane",
                        lane,
                        "--parent",
                        str(os.getpid()),
                    ]
                    workers[lane] = subprocess.Popen(command)
            time.sleep(RESTART_SECONDS)
        raise Refused(f"The web server stopped with status {web.returncode}.")
    finally:
        _stop([web, *workers.values()])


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
