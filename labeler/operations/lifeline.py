import os
import signal
import threading
import time

POLL_SECONDS = 0.2


def stop_with(parent: int, by: signal.Signals = signal.SIGTERM) -> None:
    """Signals this process once its parent is gone, or an orphaned web server would keep the port."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(POLL_SECONDS)
        os.kill(os.getpid(), by)

    threading.Thread(target=watch, daemon=True).start()
