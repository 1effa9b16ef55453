"""Copying what a call would take that git does not hold, to a folder that only this user can read."""

from __future__ import annotations

import contextlib
import json
import os
import stat
import time
from collections.abc import Iterable, Mapping

from . import copies, losses
from .holdings import Disk, Taken
from .limits import why_no_copy
from .project import NotKnown, local, repository_of
from .state import state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .looking import Looker

    Json = dict[str, Any]

SECONDS = 60.0


def save(request: Json, parts: list[Json], looker: Looker, call: str) -> str:
    """Returns why there is no copy; empty if there is one, or none is needed."""
    disk = Disk(looker.project, looker.journal, looker.rebuilt, time.monotonic() + SECONDS)
    try:
        taken = [_taken(disk, part) for part in parts]
        # Where the call's end is not reported, this tells its own writes from someone's later ones.
        overwritten = [
            path
            for part, each in zip(parts, taken, strict=True)
            if part.get("makes") or part["ask"] == "changes"
            for path in (*each.lost, *each.spare)
        ]
        about = {
            "summary": request.get("summary") or "",
            "run": looker.journal.run,
            "call": call,
            "overwritten": overwritten,
        }
        return store(request["id"], taken, disk, about)
    except NotKnown as cause:
        return str(cause)
    except OSError as error:
        return f"copying failed ({error.strerror or type(error).__name__})"


def _taken(disk: Disk, part: Json) -> Taken:
    if "moved_to" in part and not any(map(os.path.isfile, disk.matches(part["moved_to"]))):
        return Taken()
    if part["ask"] == "files":
        return losses.files(disk, part, anywhere=True)
    if part["ask"] not in losses.QUESTIONS:
        return Taken()
    with contextlib.suppress(NotKnown):  # Where there is no repository, git's discards take nothing.
        return losses.QUESTIONS[part["ask"]](disk, part)
    if repository_of(os.path.realpath(local(part["folder"]))):
        raise NotKnown("git could not say what would be lost")
    return Taken()


def store(name: str, taken: list[Taken], disk: Disk, about: Mapping[str, object]) -> str:
    files = {path: status for each in taken for path, status in (*each.lost.items(), *each.spare.items())}
    staged = {top: entries for each in taken for top, entries in each.staged.items() if entries}
    refs = [ref for each in taken for ref in each.refs]
    if not (files or staged or refs):
        return ""
    if problem := why_no_copy(list(files.values()), disk.project):
        return problem
    name = "".join(letter for letter in name if letter.isalnum() or letter == "-")
    folder = state_path("saved", name)
    os.makedirs(state_path("saved"), mode=0o700, exist_ok=True)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    for number, ref in enumerate(refs):
        ref["kept_as"] = f"refs/needs-you/{name}/{number}"
        disk.git(ref["top"]).run("update-ref", ref["kept_as"], ref["commit"])
    manifest = {
        **about,
        "project": disk.project.real_root,
        "at": time.time(),
        "files": {
            path: _copy(path, status, folder, str(number))
            for number, (path, status) in enumerate(files.items())
        },
        "held": {path: held for each in taken for path, held in each.held.items()},
        "folders": {path: mode for each in taken for path, mode in each.folders.items()},
        "staged": [
            _pack(disk, top, entries, folder, f"index-{number}")
            for number, (top, entries) in enumerate(staged.items())
        ],
        "refs": refs,
    }
    _write(os.path.join(folder, "unfinished"), [json.dumps(manifest).encode()])
    os.replace(os.path.join(folder, "unfinished"), os.path.join(folder, copies.MANIFEST))
    copies.forget_old_ones(disk)
    return ""


def _copy(path: str, status: os.stat_result, folder: str, name: str) -> Json:
    if stat.S_ISLNK(status.st_mode):
        return {"link": os.readlink(path)}
    with open(path, "rb") as source:
        _write(os.path.join(folder, name), iter(lambda: source.read(1 << 20), b""))
    return {"copy": name, "mode": status.st_mode, "changed": status.st_mtime_ns}


def _pack(disk: Disk, top: str, entries: list[str], folder: str, name: str) -> Json:
    """Nothing in the repository keeps what was staged, once it no longer is."""
    blobs = "".join(f"{entry.split()[1]}\n" for entry in entries if not entry.startswith("160000"))
    _write(
        os.path.join(folder, name),
        [disk.git(top).run("pack-objects", "--stdout", "--quiet", given=blobs.encode())],
    )
    return {"top": top, "entries": entries, "copy": name}


def _write(path: str, pieces: Iterable[bytes]) -> None:
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.writelines(pieces)
