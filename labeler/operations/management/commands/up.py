import contextlib
import os
import signal
import sys
import threading
import webbrowser
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import connection
from django.urls import reverse

from judging.errors import Refused
from labeler.accounts.links import sign_in_path
from labeler.accounts.users import operator
from labeler.commands import TruemarkCommand
from labeler.home.demo import prepare_demo, prepare_learning_demo
from labeler.jobs.models import Lane
from labeler.operations.heartbeats import beat
from labeler.operations.housekeeping import tidy
from labeler.operations.processes import require_free_port, serve

EVERY_INTERFACE = ("0.0.0.0", "::")


class Command(TruemarkCommand):
    help = "Start the web server and its workers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--demo", action="store_true", help="add sample projects, and set models to work on them")
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--no-workers", action="store_true", help="when `truemark worker` runs elsewhere")
        parser.add_argument(
            "--web-processes", type=int, default=1, metavar="N", help="each has 8 threads; use one for each core"
        )

    def handle(self, demo: bool, host: str, port: int, no_workers: bool, web_processes: int, **options: Any) -> None:
        if web_processes < 1:
            raise Refused("--web-processes should be 1 or more.")
        address = require_free_port(host, port)
        shown = "localhost" if host in EVERY_INTERFACE else f"[{host}]" if ":" in host else host
        if not settings.SITE_URL:
            os.environ.setdefault("TRUEMARK_ALLOWED_HOSTS", "*" if host in EVERY_INTERFACE else shown)
        site, user = settings.SITE_URL or f"http://{shown}:{port}", operator()
        link = site + sign_in_path(user)
        if demo:
            prepare_demo()
            link += f"?next={reverse('overview', args=[prepare_learning_demo().slug])}"
        lanes = [] if no_workers else Lane.values
        tidy()
        beat(lanes)  # or the first page would say that there is no worker, while they start
        connection.close()

        def announce() -> None:
            print(f"Truemark is at {site}, with its data in {settings.DATA_DIR}. Ctrl-C stops it.", flush=True)
            if demo or not user.has_usable_password():
                print(f"Sign in as {user} with this link, which works once:\n\n    {link}\n", flush=True)
            if demo and sys.stdout.isatty() and _has_desktop():
                threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with contextlib.suppress(KeyboardInterrupt):
            serve(address, port, web_processes, lanes, announce)


def _has_desktop() -> bool:
    # Without one, Python would start a text browser, which would spend the link.
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
