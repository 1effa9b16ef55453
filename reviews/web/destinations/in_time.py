"""Answering a chat service in time, however long the database keeps its caller's work waiting."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from django.db import connection
from django.http import HttpResponse

from reviews.runtime.database import borrowed_connection

logger = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 1.5  # Slack allows 3, and the network needs its share

_workers = ThreadPoolExecutor(8, thread_name_prefix="press")


def answer(work: Callable[[], HttpResponse]) -> HttpResponse:
    """The work's own response if it comes in time. Otherwise a bare 200, while the work goes on."""
    if connection.in_atomic_block:  # no other thread could see this transaction
        return work()
    outcome = _workers.submit(_logged, work)
    return outcome.result() if wait([outcome], _TIMEOUT_SECONDS).done else HttpResponse()


def _logged(work: Callable[[], HttpResponse]) -> HttpResponse:
    try:
        with borrowed_connection():
            return work()
    except Exception:
        logger.exception("A press of a button could not be dealt with.")
        return HttpResponse(status=500)
