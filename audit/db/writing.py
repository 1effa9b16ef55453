"""The one way to open a transaction that changes anything."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import OperationalError, connection, transaction

PATIENCE_SECONDS = 15
_ADVISORY_LOCK = 0x6869746C

# Threads queue here: left to SQLite's busy time-out they poll, and the unlucky ones starve.
_turn = threading.Lock()
_local = threading.local()


def is_writing() -> bool:
    """Whether this thread is inside a `write_transaction`."""
    return getattr(_local, "writing", False)


@contextmanager
def write_transaction() -> Iterator[None]:
    """A transaction that no other writer, in any process, runs beside. It may be nested.

    The audit chain admits one writer at a time anyway. Taking that turn first means that what a
    transaction reads stays true until it commits, on SQLite and PostgreSQL alike.
    """
    if is_writing():
        yield
        return
    connection.ensure_connection()  # a wait for the pool must not hold up other writers
    if not _turn.acquire(timeout=PATIENCE_SECONDS):
        raise OperationalError("The database is too busy to take this change.")
    _local.writing = True
    try:
        with transaction.atomic():
            if connection.vendor == "postgresql":  # SQLite has its turn from BEGIN IMMEDIATE
                with connection.cursor() as cursor:
                    cursor.execute(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})")
            yield
    finally:
        _local.writing = False
        _turn.release()


def stop_writing() -> None:
    """On the way out: let the transaction under way commit, and begin no other."""
    _turn.acquire(timeout=PATIENCE_SECONDS)
