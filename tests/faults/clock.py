"""`hitl`, on a clock that a test can set back for all the processes of a folder at the same instant."""

import mmap
import sys
from pathlib import Path

import time_machine

HITL = [sys.executable, __file__]


def _seconds_behind(folder):
    """One number, in memory that the processes share."""
    with (folder / "clock-behind").open("a+b") as file:
        file.truncate(8)
        return memoryview(mmap.mmap(file.fileno(), 8)).cast("q")


def set_back(folder, seconds):
    _seconds_behind(folder)[0] += seconds


if __name__ == "__main__":
    from hitl_site.cli import main

    behind, traveller = _seconds_behind(Path()), time_machine.travel(0).start()
    traveller.time_ns = lambda: time_machine.escape_hatch.time.time_ns() - behind[0] * 10**9
    main()
