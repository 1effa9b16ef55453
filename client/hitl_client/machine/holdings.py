"""Sorting files into what git holds, what a build makes again, what the run made, and the rest."""

from __future__ import annotations

import contextlib
import os
import re
import stat
import time
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase

from .git import Git
from .journal import Journal
from .names import is_precious
from .project import NotKnown, Project, lies_in, local, repository_of

_GLOB = re.compile(r"[*?[]")
_SEARCHED_DEPTH = 3  # of build output, for a database or a credential that someone put there
_MOST_PATHSPECS = 200  # With more, git lists the whole index.


class Taken:
    """What a call would take away."""

    def __init__(self) -> None:
        self.exists = False
        self.lost: dict[str, os.stat_result] = {}  # the only copies
        self.spare: dict[str, os.stat_result] = {}  # to be saved, though nobody need be asked about them
        self.held: dict[str, tuple[str, str, int]] = {}  # each with its repository, its blob and its mode
        self.folders: dict[str, int] = {}  # with their modes
        self.repositories: list[str] = []
        self.commits: list[str] = []
        self.staged: dict[str, list[str]] = {}  # by repository, as `git ls-files --stage` lists them
        self.only_staged: list[str] = []  # files that are gone from the disk
        # Each with its `top`, `name`, `commit`, and where it is moved `to`.
        self.refs: list[dict[str, str]] = []


class Index:
    """What git says of the files at some paths."""

    def __init__(self, git: Git, pathspecs: Iterable[str]) -> None:
        self.entries: dict[str, list[str]] = {}
        self.changed: set[str] = set()
        for line in git.entries(
            "ls-files", "-z", "-v", "--stage", "--modified", "--full-name", "--", *pathspecs
        ):
            tag, entry = line[0], line[2:]
            path = git.path(entry.partition("\t")[2])
            if tag.upper() in "CM" or (tag != "H" and _differs(path, entry.split()[1])):
                self.changed.add(path)
            if tag.upper() != "C":
                self.entries.setdefault(path, []).append(entry)


def _differs(path: str, blob: str) -> bool:
    """For a file that git was told not to look at."""
    import hashlib

    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        content = file.read()
    algorithm = "sha1" if len(blob) == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(content), content)).hexdigest() != blob


class Disk:
    def __init__(self, project: Project, journal: Journal, rebuilt: Mapping[str, str], until: float) -> None:
        self.project, self.journal, self.until = project, journal, until
        self._always, self._usually, self._if_ignored = (
            re.compile(rebuilt.get(tier) or "(?!)").fullmatch for tier in ("always", "usually", "if_ignored")
        )
        self._gits: dict[tuple[str, str], Git] = {}

    def git(self, top: str, folder: str = "") -> Git:
        if (top, folder) not in self._gits:
            self._gits[top, folder] = Git(top, self.project, self.until, folder)
        return self._gits[top, folder]

    def git_in(self, asked: str) -> Git:
        """For a question about the repository that holds a folder."""
        top = repository_of(folder := self.project.inside(asked))
        if not top or not self.project.holds(top):
            raise NotKnown("it is in no repository of the project")
        return self.git(top, folder)

    def entries(self, folder: str) -> list[os.DirEntry[str]]:
        if time.monotonic() > self.until:
            raise NotKnown("looking took too long")
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            return list(os.scandir(folder))
        return []

    def matches(self, pattern: str) -> list[str]:
        """The paths that it can mean, as a glob or a name, with links followed up to their last step."""
        first, *steps = local(pattern).split(os.sep)
        found = [first + os.sep]
        for place, step in enumerate(steps):
            deep = "**" in steps[:place]  # as `find` matches: hidden names too, and perhaps in any case
            folders = dict.fromkeys(
                os.path.realpath(each) for each in found if not (deep and os.path.islink(each))
            )
            found = [path for folder in folders for path in self._step(folder, step, deep)]
        return found

    def _step(self, folder: str, step: str, deep: bool) -> Iterator[str]:
        if step == "**":
            yield folder
            for entry in self.entries(folder):
                if entry.is_dir(follow_symlinks=False) and not self._always(entry.name):
                    yield from self._step(entry.path, step, deep)
            return
        if os.path.lexists(plain := os.path.normpath(os.path.join(folder, step))):
            yield plain
        for entry in self.entries(folder) if deep or _GLOB.search(step) else ():
            is_in_sight = deep or step.startswith(".") or not entry.name.startswith(".")
            fits = fnmatchcase(entry.name.lower(), step.lower()) if deep else fnmatchcase(entry.name, step)
            if is_in_sight and fits and entry.name != step:
                yield entry.path

    def sort(self, paths: Iterable[str], taken: Taken, *, deep: bool, is_a_worktree: bool = False) -> None:
        """Add what removing these paths would take."""
        by_repository: dict[str | None, list[str]] = {}
        for path in paths:
            taken.exists = True
            if deep or not is_real_folder(path):
                top = repository_of(path if is_a_worktree else os.path.dirname(path))
                by_repository.setdefault(top, []).append(path)
        for top, some in by_repository.items():
            _Sorter(self, top, some, taken).run()

    def unheld(self, path: str, taken: Taken, *, may_be_made: bool = True) -> None:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            status = os.lstat(path)
            if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                is_made = may_be_made and self.journal.past.made(path, status)
                (taken.spare if is_made else taken.lost)[path] = status

    def is_always_rebuilt(self, name: str) -> bool:
        return bool(self._always(name))

    def may_be_rebuilt(self, name: str) -> str:
        return "usually" if self._usually(name) else "if ignored" if self._if_ignored(name) else ""


def is_real_folder(path: str) -> bool:
    """Not a link to one."""
    return os.path.isdir(path) and not os.path.islink(path)


class _Sorter:
    """For paths of one repository, or of none."""

    def __init__(self, disk: Disk, top: str | None, paths: list[str], taken: Taken) -> None:
        self._disk, self._top, self._paths, self._taken = disk, top, paths, taken
        self._base = top or disk.project.folder_of(paths[0])
        self._git: Git | None = None
        self._index: Index | None = None
        self._rebuilt: dict[str, bool] = {}
        if top:
            widest = {self._outermost_output(path) for path in paths}
            pathspecs = [f":(literal){os.path.relpath(path, top)}" for path in widest]
            with contextlib.suppress(NotKnown):  # Without git's word, it holds nothing.
                self._git = disk.git(top)
                self._index = Index(self._git, pathspecs if len(pathspecs) < _MOST_PATHSPECS else [])

    def _outermost_output(self, path: str) -> str:
        """Or else the path. Whether a folder is build output depends on all that git tracks in it."""
        outputs = (each for each in self._above(path) if self._disk.may_be_rebuilt(os.path.basename(each)))
        return next(outputs, path)

    def _above(self, path: str) -> list[str]:
        """The folders that it lies in, the outermost first."""
        folder = os.path.dirname(path)
        if folder in (self._base, path) or not lies_in(folder, self._base):
            return []
        return [*self._above(folder), folder]

    def run(self) -> None:
        for path in self._paths:
            above = self._above(path)
            if not any(self._disk.is_always_rebuilt(os.path.basename(each)) for each in above):
                self._visit(path, is_real_folder(path), 1 if any(map(self._is_rebuilt, above)) else 0)

    def _is_rebuilt(self, path: str) -> bool:
        if path not in self._rebuilt and (how := self._disk.may_be_rebuilt(os.path.basename(path))):
            tracked = self._index.entries if self._index else {}
            if path in tracked or (
                os.path.isdir(path) and any(each.startswith(path + os.sep) for each in tracked)
            ):
                self._rebuilt[path] = False
            elif self._git and self._index and os.path.exists(os.path.join(self._git.top, ".gitignore")):
                # A project that lists what to ignore lists its build output there.
                given = os.fsencode(os.path.join(".", os.path.relpath(path, self._git.top))) + b"\0"
                self._rebuilt[path] = bool(
                    self._git.run("check-ignore", "-z", "--stdin", given=given, may_find_nothing=True)
                )
            else:
                self._rebuilt[path] = how == "usually"
        return self._rebuilt.get(path, False)

    def _visit(self, path: str, is_a_folder: bool, depth_in_output: int) -> None:
        name, taken = os.path.basename(path), self._taken
        entries = self._index.entries.get(path) if self._index else None
        if entries and self._index and path not in self._index.changed and not is_a_folder:
            mode, blob, _ = entries[0].split(maxsplit=2)
            taken.held[path] = self._base, blob, int(mode, 8)
        elif self._disk.is_always_rebuilt(name) and not entries:
            return
        elif not is_a_folder:
            is_output = not entries and (depth_in_output or self._is_rebuilt(path))
            if not is_output or is_precious(name):
                self._disk.unheld(path, taken)
        elif depth_in_output < _SEARCHED_DEPTH:
            inside = self._disk.entries(path)
            depth = depth_in_output + 1 if depth_in_output or self._is_rebuilt(path) else 0
            if not depth:
                taken.folders[path] = os.lstat(path).st_mode
            if path != self._top and not depth_in_output and any(entry.name == ".git" for entry in inside):
                return self._repository(path)
            for entry in inside:
                if not (path == self._top and entry.name == ".git"):
                    self._visit(entry.path, entry.is_dir(follow_symlinks=False), depth)

    def _repository(self, path: str) -> None:
        """It is named as one thing, and saved whole."""
        self._taken.repositories.append(path)
        waiting = [path]
        while waiting:
            self._taken.folders[waiting[-1]] = os.lstat(waiting[-1]).st_mode
            for entry in self._disk.entries(waiting.pop()):
                if entry.is_file() or entry.is_symlink():
                    self._taken.spare[entry.path] = os.lstat(entry)
                elif entry.is_dir() and not self._disk.is_always_rebuilt(entry.name):
                    waiting.append(entry.path)
