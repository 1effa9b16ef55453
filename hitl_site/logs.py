"""What goes into the log: no secrets, and no flood during an outage."""

import logging
import time
import traceback

from reviews.text.masking import mask

_QUIET_SECONDS = 60


class Formatter(logging.Formatter):
    """Masks secrets, and gives the same traceback only once a minute."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._traced_at: dict[tuple[object, ...], float] = {}

    def format(self, record: logging.LogRecord) -> str:
        if record.exc_info and (error := record.exc_info[1]):
            lines = tuple(line for _, line in traceback.walk_tb(error.__traceback__))
            kind, now = (record.name, type(error), lines), time.monotonic()
            if now - self._traced_at.get(kind, now - _QUIET_SECONDS) < _QUIET_SECONDS:
                brief = f"{record.getMessage()} ({type(error).__name__} again)"
                changes = {"msg": brief, "args": None, "exc_info": None, "exc_text": None}
                record = logging.makeLogRecord(vars(record) | changes)
            else:
                self._traced_at[kind] = now
        return mask(super().format(record))
