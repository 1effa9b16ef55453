"""The saved copies: listing them, and forgetting the old ones."""

from __future__ import annotations

import contextlib
import json
import os
import time

from .holdings import Disk
from .limits import KEPT_DAYS
from .project import NotKnown
from .state import state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MANIFEST = "manifest.json"


def names() -> list[str]:
    with contextlib.suppress(FileNotFoundError):
        return os.listdir(state_path("saved"))
    return []


def read(name: str) -> dict[str, Any] | None:
    """None for one whose saving was cut short."""
    with contextlib.suppress(OSError, ValueError), open(state_path("saved", name, MANIFEST), "rb") as file:
        return {**json.load(file), "name": name}
    return None


def forget_old_ones(disk: Disk) -> None:
    """At most once a day. The journals of old runs go too."""
    mark, now = state_path("tidied"), time.time()
    with contextlib.suppress(OSError):
        if not os.path.exists(mark) or os.stat(mark).st_mtime < now - 86400:
            os.close(os.open(mark, os.O_WRONLY | os.O_CREAT, 0o600))
            os.utime(mark)
            _forget_before(now - KEPT_DAYS * 86400, disk)


def _forget_before(moment: float, disk: Disk) -> None:
    import shutil  # A call that only saves need not wait for it.

    for name in names():
        if os.stat(folder := state_path("saved", name)).st_mtime < moment:
            for ref in (read(name) or {}).get("refs", ()):
                with contextlib.suppress(NotKnown, OSError):  # The repository may be gone.
                    disk.git(ref["top"]).run("update-ref", "-d", ref["kept_as"])
            shutil.rmtree(folder)
    for journal in disk.entries(state_path("runs")):
        if journal.stat().st_mtime < moment:
            os.remove(journal)
