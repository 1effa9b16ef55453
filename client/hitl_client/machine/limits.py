"""How much is saved, and for how long."""

from __future__ import annotations

import os
from collections.abc import Sequence

from .project import Project
from .state import state_path

KEPT_DAYS = 14
MOST_FILES = 50_000
_MOST_MEGABYTES = 1000


def why_no_copy(files: Sequence[os.stat_result], project: Project) -> str:
    """Empty if one can be made, as far as can be told without trying."""
    given = os.environ.get("HITL_UNDO_MEGABYTES", "")
    most = int(given) if given.isdecimal() else _MOST_MEGABYTES
    if sum(each.st_size for each in files) > most * 1_000_000:
        return f"it is larger than the {most:,} MB that are saved of one call"
    if len(files) > MOST_FILES:
        return f"it has more than the {MOST_FILES:,} files that are saved of one call"
    if not files:
        return ""
    folder = os.path.realpath(state_path("saved"))
    if project.holds(folder):
        return "the folder for copies lies in the project"
    while not os.path.lexists(folder):
        folder = os.path.dirname(folder)
    is_writable = os.path.isdir(folder) and os.access(folder, os.W_OK)
    return "" if is_writable else "the folder for copies cannot be written to"
