"""Whether processes that a call would stop are the run's own."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Mapping

from .git import installed, output_of
from .holdings import Disk
from .project import NotKnown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def strangers(disk: Disk, question: Mapping[str, Any], call: str) -> dict[str, Any]:
    """The ids of those that the run did not start."""
    words: list[str] = question.get("ids") or question.get("port") or question["pgrep"]
    if not all(word in call for word in words):  # A pattern could probe other programs' arguments.
        raise NotKnown("the call does not name them")
    if "ids" not in question:
        if "port" in question:
            program, options = "lsof", ["-t", f"-i:{int(words[0])}"]
        else:
            *flags, pattern = words
            program, options = "pgrep", [*flags[:1], "--", pattern]
        _, output = output_of([installed(program, disk.project), *options], disk.until)
        words = output.decode().split()
    return {"names": [word for word in words if not _is_the_runs(disk, int(word))]}


def _is_the_runs(disk: Disk, process: int) -> bool:
    """It began during one of the run's calls, and works in the project."""
    if sys.platform != "linux":
        command = [installed("ps", disk.project), "-o", "lstart=", "-p", str(process)]
        code, output = output_of(command, disk.until, env={"LC_ALL": "C"})
        if code:
            return False
        return disk.journal.past.ran_at(time.mktime(time.strptime(output.decode().strip())), slack=1)
    try:
        with open(f"/proc/{process}/stat", "rb") as file:
            ticks = int(file.read().rpartition(b")")[2].split()[19])
        folder = os.readlink(f"/proc/{process}/cwd")
    except OSError:
        return False
    began = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + ticks / os.sysconf("SC_CLK_TCK")
    return disk.project.holds(folder) and disk.journal.past.ran_at(began)
