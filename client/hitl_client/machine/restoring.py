"""Putting back what a call took."""

from __future__ import annotations

import contextlib
import filecmp
import os
import shutil
import stat
import subprocess
import time
import uuid
from collections.abc import Iterator

from .git import installed
from .holdings import Disk, Taken, is_real_folder
from .journal import Journal
from .project import NotKnown, Project
from .saving import store
from .state import state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]


class Restore:
    def __init__(self, copy: Json) -> None:
        self._copy, self._folder = copy, state_path("saved", copy["name"])
        self.project = Project({"root": copy["project"]})
        self._disk = Disk(self.project, Journal(None), {}, time.monotonic() + 3600)
        self._ended = Journal(copy.get("run")).past.ended.get(copy.get("call", ""))
        self._files = {
            path: saved for path, saved in copy["files"].items() if not self._is_there(path, saved)
        }

    def _is_there(self, path: str, saved: Json) -> bool:
        if "link" in saved or os.path.islink(path):
            return os.path.islink(path) and os.readlink(path) == saved.get("link")
        return os.path.isfile(path) and filecmp.cmp(
            path, os.path.join(self._folder, saved["copy"]), shallow=False
        )

    def in_the_way(self) -> list[str]:
        """What stands where a file is to go, or where its folder is."""
        found = []
        for path in [*self._files, *self._copy["folders"]]:
            if path in self._files and os.path.lexists(path):
                found.append(path)
            folder = os.path.dirname(path) if path in self._files else path
            while not os.path.lexists(folder):
                folder = os.path.dirname(folder)
            if not is_real_folder(folder):
                found.append(folder)
        return list(dict.fromkeys(found))

    def newer(self) -> list[str]:
        """Those in the way that somebody has written since, and not the call itself."""
        return [path for path in self.in_the_way() if self._is_newer(path) and not self._is_held(path)]

    def _is_newer(self, path: str) -> bool:
        if self._ended is not None:
            return os.lstat(path).st_mtime > self._ended
        return path not in self._copy.get("overwritten", ())

    def _is_held(self, path: str) -> bool:
        taken = Taken()
        self._disk.sort([path], taken, deep=True)
        return bool(taken.held) and not (taken.lost or taken.repositories)

    def run(self) -> Iterator[str]:
        """Yields what it has done, for its user."""
        in_the_way, replaced, name = self.in_the_way(), Taken(), str(uuid.uuid4())
        self._disk.sort(in_the_way, replaced, deep=True)
        about = {"summary": f"Replaced by the undo of {self._copy['name']}", "overwritten": in_the_way}
        if problem := store(name, [replaced], self._disk, about):
            raise NotKnown(f"what it would replace cannot be saved: {problem}")
        if replaced.lost or replaced.spare:
            yield f"Saved what it replaces as {name}."
        yield from map(self._ref, self._copy["refs"])
        for path in filter(os.path.lexists, self.in_the_way()):
            if is_real_folder(path):
                shutil.rmtree(path)
            else:
                os.remove(path)
        folders = [path for path in self._copy["folders"] if not os.path.isdir(path)]
        for path in folders:
            os.makedirs(path, exist_ok=True)
        for path, saved in self._copy["files"].items():
            self._file(path, saved)
        yield from self._held_by_git()
        for path in sorted(folders, reverse=True):
            os.chmod(path, stat.S_IMODE(self._copy["folders"][path]))
        yield from map(self._index, self._copy["staged"])
        if self._copy["files"]:
            yield f"Put back {len(self._copy['files']):,} file{'s' * (len(self._copy['files']) != 1)}."

    def _file(self, path: str, saved: Json) -> None:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if not self._is_there(path, saved):
            with contextlib.suppress(FileNotFoundError):
                os.remove(path)
            if "link" in saved:
                return os.symlink(saved["link"], path)
            shutil.copy(os.path.join(self._folder, saved["copy"]), path)
            os.utime(path, ns=(saved["changed"], saved["changed"]))
        if "mode" in saved:
            os.chmod(path, stat.S_IMODE(saved["mode"]))

    def _held_by_git(self) -> Iterator[str]:
        missing = {path: held for path, held in self._copy["held"].items() if not os.path.lexists(path)}
        for path, (top, blob, mode) in missing.items():
            os.makedirs(os.path.dirname(path), exist_ok=True)
            if stat.S_ISLNK(mode):
                os.symlink(os.fsdecode(self._git(top, "cat-file", "blob", blob)), path)
                continue
            with open(path, "wb") as file:
                file.write(
                    self._git(top, "cat-file", "--filters", f"--path={os.path.relpath(path, top)}", blob)
                )
            os.chmod(path, stat.S_IMODE(mode))
        if missing:
            yield f"Took {len(missing):,} more from git."

    def _ref(self, ref: Json) -> str:
        top, name, commit, git = ref["top"], ref["name"], ref["commit"], self._disk.git(ref["top"])
        short, now = name.removeprefix("refs/heads/"), git.commit(name)
        if name == "refs/stash":
            if commit not in [each for each, _ in (git.commits("--walk-reflogs", name) if now else ())]:
                self._git(
                    top, "stash", "store", "--message", git.line("log", "-1", "--format=%s", commit), commit
                )
            return "Put back a stash."
        is_checked_out = short == (git.branch() or "HEAD")
        with contextlib.suppress(NotKnown):
            if now == ref["to"] and is_checked_out:
                self._git(top, "reset", "--quiet", "--keep", commit)
            elif not now:
                self._git(top, "branch", short, commit)
        if git.commit(name) == commit:
            return f"{short} is back at {commit[:7]}."
        spare = f"undo/{short}-{commit[:7]}"
        self._git(top, "branch", "--force", spare, commit)
        return f"{short} has moved on, so its old commits are on the branch {spare}."

    def _index(self, saved: Json) -> str:
        with open(os.path.join(self._folder, saved["copy"]), "rb") as pack:
            self._git(saved["top"], "unpack-objects", "-q", given=pack.read())
        entries = os.fsencode("\0".join(saved["entries"]) + "\0")
        self._git(saved["top"], "update-index", "-z", "--index-info", given=entries)
        return "Staged again what was staged."

    def _git(self, top: str, *words: str, given: bytes = b"") -> bytes:
        """As its user would run it, with the repository's filters."""
        done = subprocess.run(
            [installed("git", self.project), *words], cwd=top, input=given, capture_output=True
        )
        if done.returncode:
            raise NotKnown(f"git {words[0]} failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout
