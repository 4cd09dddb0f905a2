"""A model that misbehaves on certain images. The workers under test load it as a route."""

import os
import signal
import threading
from pathlib import Path


def moody(ctx):
    if ctx.name == "crash.jpg":
        os.kill(os.getpid(), signal.SIGKILL)  # as the kernel does when memory runs out
    has_hung = Path(os.environ["TRUEMARK_DATA"], "has-hung")
    if ctx.name == "hang.jpg" and not has_hung.exists():
        has_hung.touch()
        threading.Event().wait()
    return "accept"
