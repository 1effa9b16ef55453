"""A clock for timers that never steps: the time of day at the process's start, plus the time since."""

import time
from datetime import UTC, datetime

_OFFSET = time.time() - time.monotonic()


def seconds() -> float:
    return _OFFSET + time.monotonic()


def now() -> datetime:
    return datetime.fromtimestamp(seconds(), UTC)
