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

from labeler.accounts.links import sign_in_path
from labeler.accounts.users import operator
from labeler.commands import TruemarkCommand
from labeler.home.demo import prepare_demo
from labeler.home.processes import require_free_port, serve
from labeler.jobs.models import Lane

EVERY_INTERFACE = ("0.0.0.0", "::")


class Command(TruemarkCommand):
    help = "Start the web server and its workers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--demo", action="store_true", help="add a project of sample photos, and mark them")
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--no-workers", action="store_true", help="when `truemark worker` runs elsewhere")

    def handle(self, demo: bool, host: str, port: int, no_workers: bool, **options: Any) -> None:
        address = require_free_port(host, port)
        shown = "localhost" if host in EVERY_INTERFACE else f"[{host}]" if ":" in host else host
        os.environ.setdefault("TRUEMARK_ALLOWED_HOSTS", "*" if host in EVERY_INTERFACE else shown)
        site, user = f"http://{shown}:{port}", operator()
        link = site + sign_in_path(user)
        if demo:
            link += f"?next={reverse('overview', args=[prepare_demo().slug])}"
        connection.close()

        def announce() -> None:
            print(f"Truemark is at {site}, with its data in {settings.DATA_DIR}. Ctrl-C stops it.", flush=True)
            if demo or not user.has_usable_password():
                print(f"Sign in as {user} with this link, which works once:\n\n    {link}\n", flush=True)
            if demo and sys.stdout.isatty() and _has_desktop():
                threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with contextlib.suppress(KeyboardInterrupt):
            serve(address, port, [] if no_workers else Lane.values, announce)


def _has_desktop() -> bool:
    # Without one, Python would start a text browser, which would spend the link.
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
