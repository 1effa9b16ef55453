"""When a run's calls ran and what they were to write, to tell later which files and processes it made."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import sys
import time

from .state import state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# File times come from a clock that lags by a tick.
_TICK = 0.02
# A call with no end may have been declined or interrupted, and then a later file is not its own.
_WRITES_WITHIN = 5


class Journal:
    def __init__(self, run: str | None) -> None:
        """With no `run`, nothing is known to have been made."""
        self.run = run
        self.path = state_path("runs", run.encode(errors="replace").hex()[-200:]) if run else ""

    def begin(self, call: str, new: list[str], old: list[str], moved: list[str]) -> None:
        """It writes to `new`, which are absent or the run's, and to `old`; it moves things to `moved`."""
        self._add({"call": call, "began": time.time(), "new": new, "old": old, "moved": moved})

    def end(self, call: str) -> None:
        if os.path.exists(self.path):
            self._add({"call": call, "ended": time.time()})

    def _add(self, entry: dict[str, object]) -> None:
        with contextlib.suppress(OSError):  # What is not noted counts as not made by the run.
            os.makedirs(os.path.dirname(self.path), mode=0o700, exist_ok=True)
            with open(self.path, "a") as file:
                file.write(json.dumps(entry) + "\n")

    @functools.cached_property
    def past(self) -> Past:
        past = Past()
        with contextlib.suppress(OSError, ValueError, KeyError), open(self.path) as file:
            for line in file:
                past.add(json.loads(line))
        return past


class Past:
    def __init__(self) -> None:
        self.ended: dict[str, float] = {}  # by call
        self._spans: list[tuple[float, float]] = []
        self._under_way: dict[str, tuple[float, list[str]]] = {}
        self._new: set[str] = set()
        self._old: set[str] = set()

    def add(self, entry: dict[str, Any]) -> None:
        if "began" in entry:
            self._under_way[entry["call"]] = entry["began"], entry["new"]
            self._old = (self._old - set(entry["new"])) | set(entry["old"])
            self._new = (self._new | set(entry["new"])) - set(entry["moved"])
        elif (call := entry["call"]) in self._under_way:
            self._spans.append((self._under_way.pop(call)[0], entry["ended"]))
            self.ended[call] = entry["ended"]

    def ran_at(self, moment: float, slack: float = 0) -> bool:
        return any(began - _TICK - slack <= moment <= ended + slack for began, ended in self._spans)

    def made(self, path: str, status: os.stat_result) -> bool:
        """Whether the file began during one of the run's calls, and nobody has changed it between them."""
        is_named, changed = path in self._new, max(status.st_ctime, status.st_mtime)
        is_being_written = is_named and any(
            path in new and changed <= began + _WRITES_WITHIN for began, new in self._under_way.values()
        )
        if path in self._old or not (is_being_written or self.ran_at(changed)):
            return False
        return is_named or ((born := _birth(path, status)) is not None and self.ran_at(born))


def _birth(path: str, status: os.stat_result) -> float | None:
    if sys.platform != "linux":
        return getattr(status, "st_birthtime", None)
    import ctypes  # Python has no statx
    import struct

    at_cwd, no_follow, birth_time, record = -100, 0x100, 0x800, ctypes.create_string_buffer(256)
    statx = getattr(ctypes.pythonapi, "statx", None)
    if not statx or statx(at_cwd, os.fsencode(path), no_follow, birth_time, record):
        return None
    seconds, nanoseconds = struct.unpack_from("qI", record, 80)
    return float(seconds + nanoseconds / 1e9) if struct.unpack_from("I", record)[0] & birth_time else None
