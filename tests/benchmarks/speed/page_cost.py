"""The processor time of a page, which says more than the clock on a busy machine. Runs in `hitl shell`."""

import statistics
import time
from pathlib import Path

from django.db import connection
from django.test import Client


def _used():
    """Milliseconds so far: this thread's, which include SQLite's, and those of its PostgreSQL process."""
    nanoseconds = time.thread_time_ns()
    if connection.vendor == "postgresql":
        connection.ensure_connection()
        about = Path(f"/proc/{connection.connection.info.backend_pid}/schedstat")
        nanoseconds += int(about.read_text().split()[0])
    return nanoseconds / 1e6


def medians(paths, cookie, rounds):
    browser = Client(headers={"Host": "127.0.0.1", "Cookie": cookie})

    def cost(path):
        before = _used()
        assert browser.get(path).status_code == 200, path
        return _used() - before

    return [statistics.median([cost(path) for _ in range(1 + rounds)][1:]) for path in paths]
