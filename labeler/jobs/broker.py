"""Sends Celery's messages. One only names a lane, so a lost or repeated one does no harm."""

from collections.abc import Iterable

from celery import Celery
from django.conf import settings

from labeler.jobs.models import Lane

TASK = "truemark.run_lane"
FAN_OUT = 16  # how many workers one new job can wake
MESSAGE_SECONDS = 30

app = Celery("truemark", broker=settings.BROKER_URL)
app.conf.update(
    task_ignore_result=True,
    task_default_queue="files",
    task_publish_retry=False,
    worker_prefetch_multiplier=1,
    worker_enable_prefetch_count_reduction=False,
    worker_enable_remote_control=False,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    # Whoever sends a message gives up at once, since a web request must not wait for a broker that is down.
    broker_transport_options={"max_retries": 0, "socket_connect_timeout": 2, "socket_keepalive": True},
)


def wake(lanes: Iterable[str], delay: float = 0) -> None:
    """Sends each lane messages, now or after a short `delay`. The sweep sees to longer waits, from the job table."""
    for lane in lanes:
        if not delay:
            for _ in range(1 if lane == Lane.CLICKS else FAN_OUT):
                send(lane)
        elif delay < MESSAGE_SECONDS / 3:
            send(lane, delay)


def send(lane: str, delay: float = 0) -> None:
    # The sweep replaces a message that expires, so they do not pile up behind a busy or absent worker.
    app.send_task(TASK, (lane,), ignore_result=True, queue=lane, countdown=delay, expires=MESSAGE_SECONDS)
