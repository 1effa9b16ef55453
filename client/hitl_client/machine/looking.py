"""Answering the server's questions, which are a short fixed list."""

from __future__ import annotations

import contextlib
import functools
import os
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping

from . import losses
from .git import MOST_LISTED
from .holdings import Disk, Taken
from .journal import Journal
from .limits import why_no_copy
from .project import NotKnown, Project, lies_in, local, printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .definitions import Definitions

    Json = dict[str, Any]

SECONDS = 5.0  # for all the questions about one call


class Looker:
    def __init__(self, project: Project, journal: Journal, rebuilt: Mapping[str, str], args: object) -> None:
        self.project, self.journal, self.rebuilt = project, journal, rebuilt
        self._call = "\n".join(_texts_in(args))
        self._disk = Disk(project, journal, rebuilt, time.monotonic() + SECONDS)

    def answer(self, questions: Iterable[Json]) -> dict[str, Json | None]:
        """By each question's id. None stands for "not known"."""
        answers: dict[str, Json | None] = {}
        for question in questions:
            answers[question["id"]] = None
            with contextlib.suppress(NotKnown, OSError, ValueError, LookupError, TypeError, RecursionError):
                answers[question["id"]] = self._answer(question)
        return answers

    @functools.cached_property
    def _definitions(self) -> Definitions:
        from .definitions import Definitions

        return Definitions(self.project, self._call)

    def _answer(self, question: Json) -> Json:
        kind, disk = question["ask"], self._disk
        if kind in losses.QUESTIONS:
            return self._loss(losses.QUESTIONS[kind](disk, question))
        if kind == "link":
            return self._link(local(question["path"]))
        if kind == "text":
            return self._definitions.text(question)
        if kind == "program":
            return self._definitions.program(question)
        if kind == "target":
            from .targets import target

            return target(self.project, question)
        if kind == "strangers":
            from .processes import strangers

            return strangers(disk, question, self._call)
        from . import pushes

        return {"push": pushes.push, "unstaged": pushes.unstaged}[kind](disk, question)

    def _link(self, path: str) -> Json:
        """Of a path in the project or a temporary folder, it says no more than where it leads."""
        start = os.path.normpath(path.partition(f"{os.sep}..")[0])
        own_temporary = os.environ.get("TMPDIR") or os.environ.get("TEMP") or "/tmp"
        places = ("/tmp", "/private/tmp", "/var/tmp", own_temporary)
        if self.project.is_spelt_inside(start) or any(lies_in(start, each) for each in places):
            return self.project.link(path)
        return dict.fromkeys(("place", "leads_to"), os.path.normpath(path))

    def _loss(self, taken: Taken) -> Json:
        paths = sorted([*taken.lost, *taken.only_staged])
        state = sorted((path, each.st_size, each.st_mtime_ns) for path, each in taken.lost.items())
        return {
            "exists": taken.exists,
            "files": len(paths),
            "size": sum(each.st_size for each in taken.lost.values()),
            "names": [self.project.shown(path) for path in paths[:MOST_LISTED]],
            "repositories": [self.project.shown(path) for path in taken.repositories[:MOST_LISTED]],
            "commit_count": len(taken.commits),
            "commits": [printable(line) for line in taken.commits[:MOST_LISTED]],
            "digest": f"{zlib.crc32(ascii(state).encode()):x}",
            "no_copy": why_no_copy([*taken.lost.values(), *taken.spare.values()], self.project),
        }

    def written(self, parts: Iterable[Json]) -> tuple[list[str], list[str], list[str]]:
        """The paths that the call writes: the run's own or absent, anyone else's, and those moved to."""
        new, old, moved = list[str](), list[str](), list[str]()
        for part in parts:
            if "moved_to" in part:
                moved.append(os.path.realpath(local(part["moved_to"])))
            elif part.get("makes"):
                path = os.path.realpath(local(part["path"]))
                is_new = not os.path.lexists(path) or self.journal.past.made(path, os.lstat(path))
                (new if is_new else old).append(path)
        return new, old, moved


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
