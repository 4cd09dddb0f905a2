"""The web server that `truemark up` starts. Granian's main process forks those that answer requests."""

import functools
import os
import pkgutil
import signal
import sys
from typing import Any

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from labeler.operations.lifeline import stop_with
from labeler.operations.settings import LOGGING

THREADS = 8  # in each process, and each thread has its own connection to the database


def run(address: str, port: int, processes: int, parent: int) -> None:
    stop_with(parent)
    server = Granian(
        "labeler.wsgi:application",
        address,
        port,
        interface=Interfaces.WSGI,
        workers=processes,
        blocking_threads=THREADS,
        websockets=False,
        log_level=LogLevels.error,
        log_dictconfig=LOGGING | {"loggers": {}},
        respawn_failed_workers=True,
        workers_kill_timeout=3,
    )
    server.serve(target_loader=functools.partial(_load, os.getpid()))


def _load(main_process: int, target: str) -> Any:
    stop_with(main_process, signal.SIGKILL)  # a gentler stop would wait for browsers to close their connections
    return pkgutil.resolve_name(target)


if __name__ == "__main__":
    run(sys.argv[1], *map(int, sys.argv[2:]))
