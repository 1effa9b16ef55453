from concurrent.futures import ThreadPoolExecutor
from threading import Event, Semaphore

import pytest
from django.db import connection

from audit.db import group_commit as sharing
from audit.db.group_commit import group_commit
from audit.db.writing import write_transaction
from tests.support.server import until

# Only these apps are flushed afterwards. The append-only tables refuse that.
pytestmark = pytest.mark.django_db(transaction=True, available_apps=["django.contrib.sessions"])


def test_changes_that_wait_share_a_transaction_and_hear_of_it_while_the_next_is_written():
    groups, has_begun, may_end = [], Semaphore(0), [Event() for _ in range(3)]

    def write(items):
        groups.append(sorted(items))
        has_begun.release()
        assert may_end[len(groups) - 1].wait(10)
        return [ValueError(item) if item == "c" else item.upper() for item in items]

    def commit(item):
        try:
            return group_commit(write, item)
        finally:
            connection.close()

    def arrive(items):
        assert has_begun.acquire(timeout=10)
        futures = [threads.submit(commit, item) for item in items]
        until(lambda: len(sharing._queue._waiting) == len(items))
        may_end[len(groups) - 1].set()
        return futures

    with ThreadPoolExecutor(8) as threads:
        threads.submit(commit, "a")
        shared, [last] = arrive("bcde"), arrive("f")
        outcomes = [each.exception(5) or each.result() for each in shared]
        assert not last.done()
        may_end[2].set()
    assert groups == [["a"], ["b", "c", "d", "e"], ["f"]]
    assert list(map(repr, outcomes)) == ["'B'", "ValueError('c')", "'D'", "'E'"]


def test_inside_a_transaction_a_change_is_part_of_it():
    with write_transaction():
        assert group_commit(lambda items: [each * 2 for each in items], 2) == 4
        with pytest.raises(ValueError, match="refused"):
            group_commit(lambda items: [ValueError("refused")], 2)
