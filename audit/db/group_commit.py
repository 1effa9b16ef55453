"""Changes that arrive while another is being written share the next transaction, and its flush to disk.

Whichever thread gets the turn writes for those that have waited longest. Each change still stands or falls
by itself, and its caller hears of it only after the commit.
"""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from threading import Condition
from typing import Any, TypeVar

from django.db import Error as DatabaseFailure
from django.db import connection, transaction

from audit.db import deadline
from audit.db.writing import is_writing, too_busy, write_transaction

T = TypeVar("T")
R = TypeVar("R")

_FULL = 100  # changes; more would share little, and keep the next ones waiting
# In a crowd the lock rests between transactions, so that more share the next and other servers get in.
_CROWD = 3
_REST_FACTOR, _LONGEST_REST = 4, 0.03


@dataclass(eq=False)
class _Change:
    write: Callable[[list[Any]], Sequence[Any]]
    item: Any
    size: int
    is_done: bool = False
    outcome: Any = None


class _Queue:
    def __init__(self) -> None:
        self._changed = Condition()
        self._waiting: deque[_Change] = deque()
        self._has_leader = False
        self._rests_until = 0.0

    def see_through(self, change: _Change) -> None:
        self._waiting.append(change)
        while self._takes_the_lead(change):
            outcomes: dict[_Change, Any] = {}
            try:
                outcomes = self._lead(change)
            finally:
                with self._changed:
                    for each, outcome in outcomes.items():
                        each.outcome, each.is_done = outcome, True
                    self._has_leader = False
                    self._changed.notify_all()

    def _takes_the_lead(self, change: _Change) -> bool:
        """False once another thread has written the change."""
        with self._changed:
            seconds = deadline.seconds_left() or deadline.SECONDS
            while not self._changed.wait_for(lambda: change.is_done or not self._has_leader, seconds):
                if self._leave(change):
                    raise too_busy()
            self._has_leader |= not change.is_done
            return not change.is_done

    def _leave(self, change: _Change) -> bool:
        """False if it is too late: the change is being written."""
        with self._changed:
            if is_waiting := change in list(self._waiting):
                self._waiting.remove(change)
        return is_waiting

    def _next_group(self) -> list[_Change]:
        group, size = [], 0
        with self._changed:
            while self._waiting and size < _FULL:
                group.append(self._waiting.popleft())
                size += group[-1].size
        return group

    def _lead(self, own: _Change) -> dict[_Change, Any]:
        is_full = sum(each.size for each in list(self._waiting)) >= _FULL
        if not is_full and (rest := self._rests_until - time.monotonic()) > 0:
            time.sleep(rest)
        group: list[_Change] = []
        try:
            with write_transaction():
                began = time.monotonic()
                group = self._next_group()  # only now, so that nobody waits for the turn longer than they may
                outcomes = _written(group)
        except Exception as error:
            if not group:
                self._leave(own)
            return dict.fromkeys(group or [own], error)
        if len(group) + len(self._waiting) >= _CROWD:
            ended = time.monotonic()
            self._rests_until = ended + min(_REST_FACTOR * (ended - began), _LONGEST_REST)
        return outcomes


_queue = _Queue()


def write_shared(change: Callable[[], R]) -> R:
    """Run `change` in a write transaction, perhaps on another thread. If it raises, it alone is undone."""

    def write(_: list[None]) -> list[R]:
        return [change()]

    return group_commit(write, None)


def group_commit(write: Callable[[list[T]], Sequence[R | Exception]], item: T, *, size: int = 1) -> R:
    """`write` gets all the items that wait for it, and gives for each its result or the error to raise.

    Inside a write transaction, the item is simply part of that one.
    """
    if is_writing():
        [outcome] = write([item])
    else:
        _queue.see_through(change := _Change(write, item, size))
        outcome = change.outcome
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _written(group: list[_Change]) -> dict[_Change, Any]:
    kinds = defaultdict(list)
    for change in group:
        kinds[change.write].append(change)
    outcomes: dict[_Change, Any] = {}
    for write, changes in kinds.items():
        try:
            with transaction.atomic() if len(kinds) > 1 else nullcontext():
                outcomes |= zip(changes, write([change.item for change in changes]), strict=True)
        except Exception as error:
            # After the database's own errors, nothing of the transaction can be relied on.
            if len(kinds) == 1 or isinstance(error, DatabaseFailure) or connection.needs_rollback:
                raise
            outcomes |= dict.fromkeys(changes, error)
    return outcomes
