"""Sending what is due, one destination at a time."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor, wait

from django.db import connection

from audit.db.writing import write_transaction
from reviews.delivery import lease, outbox, outcomes, throttle
from reviews.delivery.composing import compose
from reviews.delivery.failure import NotSent
from reviews.delivery.transports import transport_of
from reviews.models import Destination, Notice
from reviews.models.delivery import ENTER_AGAIN
from reviews.models.requests import CONTENT_FIELDS

logger = logging.getLogger(__name__)

TURN_SECONDS = 5  # then the thread goes to whichever task is next, and this one queues again


def due_destinations() -> list[int]:
    return list(lease.ready().values_list("pk", flat=True))


def drain(destination_id: int) -> None:
    """Send what is due, unless another sender is at it. Safe to call at any time, from any process."""
    held = lease.Lease(destination_id)
    if not held.take():
        return
    turn_ends = time.monotonic() + TURN_SECONDS
    try:
        while time.monotonic() < turn_ends:
            with write_transaction():
                destination = held.renew()
                notice = _next_due(destination) if destination else None
                if destination is None or notice is None:
                    # In the same transaction, so that whatever is owed next finds the lease free.
                    held.release()
                    return
                if not throttle.admits(destination, notice):
                    continue
                outcomes.begin(notice)
            _attempt(destination, notice, held)
    except BaseException:
        held.release()
        raise
    held.release()
    outbox.wake([destination_id])


def _next_due(destination: Destination) -> Notice | None:
    if not destination.enabled or destination.is_paused:
        return None
    due = destination.notices.due().order_by("-urgent", "due_at", "id")
    # The request is joined only to the one row chosen: a backlog can be long.
    chosen = Notice.objects.filter(pk__in=due.values("pk")[:1])
    return chosen.select_related("request__agent").defer(*(f"request__{f}" for f in CONTENT_FIELDS)).first()


def _attempt(destination: Destination, notice: Notice, held: lease.Lease) -> None:
    try:
        receipt = _send(destination, notice, held)
    except NotSent as failure:
        outcomes.failed(destination, notice, failure)
    else:
        outcomes.sent(destination, notice, receipt)


def _send(destination: Destination, notice: Notice, held: lease.Lease) -> str:
    if (credentials := destination.credentials) is None:
        raise NotSent(ENTER_AGAIN)
    try:
        message = compose(destination, notice)
        # The transport gets a thread of its own, so that this one can keep the lease alive.
        with ThreadPoolExecutor(1, "transport") as thread:
            attempt = thread.submit(
                transport_of(destination).send, destination.settings | credentials, message
            )
            _return_connection()
            while wait([attempt], lease.RENEW_EVERY_SECONDS).not_done:
                held.renew()
                _return_connection()
        return attempt.result()
    except NotSent:
        raise
    except Exception as error:  # one bad notice must not stop those behind it
        logger.exception("Notice %s could not be sent.", notice.pk)
        raise NotSent(f"An unexpected {type(error).__name__}; see the server's log.", passing=True) from error


def _return_connection() -> None:
    """A slow service must not keep one of the pool's connections."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()
