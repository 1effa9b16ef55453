"""Keeps deadlines, notices and the search going from the server while beat, broker or workers are away."""

import itertools
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from hitl_site.celery import WORKER_THREADS
from reviews import tasks
from reviews.delivery import sending
from reviews.models import Heartbeat
from reviews.runtime.database import borrowed_connection
from reviews.search import indexing
from reviews.workflow import clock_steps

logger = logging.getLogger(__name__)


def start() -> None:
    threading.Thread(target=_watch, name="stand-in", daemon=True).start()


def _watch() -> None:
    senders = ThreadPoolExecutor(WORKER_THREADS, thread_name_prefix="stand-in")
    for second in itertools.count():
        time.sleep(1)
        try:
            with borrowed_connection():
                clock_steps.follow()
                if not Heartbeat.is_within(tasks.HEARTBEAT_SECONDS + 2):
                    tasks.meet_deadlines()
                    if second % 20 == 0:
                        tasks.tell_of_unattended()
                    senders.submit(_run, indexing.work_in_background)
                    for destination_id in sending.due_destinations():
                        senders.submit(_run, sending.drain, destination_id)
        except Exception as error:
            logger.warning("Deadlines and notices could not be checked; trying again: %s", error)


def _run(task: Callable[..., object], *args: object) -> None:
    """Nobody reads the pool's futures, so an error would be lost in one."""
    try:
        with borrowed_connection():
            task(*args)
    except Exception:
        logger.exception("A task failed while the server stood in for the workers.")
