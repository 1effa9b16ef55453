"""Running git so that nothing which the repository configures is run, and no lock is taken."""

from __future__ import annotations

import os
import subprocess
import time

from .project import NotKnown, Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SETTINGS = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.alternateRefsCommand": "",
    "log.showSignature": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",  # A partial clone would fetch, through a program that it names.
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_PAGER": "cat",
    "LC_ALL": "C",
}
_USERS_OWN = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
MOST_LISTED = 50


def installed(name: str, project: Project) -> str:
    """The program's path. One in the project, which its settings may have put on PATH, is never taken."""
    for folder in filter(os.path.isabs, os.get_exec_path()):
        path = os.path.join(folder, name + (".exe" if os.name == "nt" else ""))
        if os.path.isfile(path) and os.access(path, os.X_OK) and not project.holds(os.path.realpath(path)):
            return path
    raise NotKnown(f"{name} is not installed")


def output_of(words: list[str], until: float, *, given: bytes = b"", **options: Any) -> tuple[int, bytes]:
    try:
        done = subprocess.run(
            words, input=given, capture_output=True, timeout=max(until - time.monotonic(), 0), **options
        )
    except subprocess.TimeoutExpired:
        raise NotKnown("looking took too long") from None
    return done.returncode, done.stdout


class Git:
    def __init__(self, top: str, project: Project, until: float, folder: str = "") -> None:
        """`folder` is where paths start, and `until` a reading of `time.monotonic`."""
        self.top, self._folder, self._until = top, folder or top, until
        self._words = [installed("git", project), "--git-dir", os.path.join(top, ".git"), "--work-tree", top]
        self._settings = dict(_SETTINGS)
        listed = self.entries("config", "--list", "-z")
        self.config = dict(entry.partition("\n")[::2] for entry in listed)
        for driver in {name.rpartition(".")[0] for name in self.config if name.startswith("filter.")}:
            self._settings |= {f"{driver}.{part}": "" for part in ("clean", "smudge", "process", "required")}

    def _run(self, words: tuple[str, ...], given: bytes) -> tuple[int, bytes]:
        env = {name: value for name, value in os.environ.items() if name[:4] != "GIT_" or name in _USERS_OWN}
        for number, (name, value) in enumerate(self._settings.items()):
            env |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value}
        env |= {**_ENVIRONMENT, "GIT_CONFIG_COUNT": str(len(self._settings))}
        # Before 2.31, git takes settings only as options, which cannot hold every name.
        options = [
            word
            for name, value in self._settings.items()
            if "=" not in name
            for word in ("-c", f"{name}={value}")
        ]
        return output_of(
            [*self._words, *options, *words], self._until, given=given, cwd=self._folder, env=env
        )

    def run(self, *words: str, given: bytes = b"", may_find_nothing: bool = False) -> bytes:
        code, output = self._run(words, given)
        if code != 0 and not (may_find_nothing and code == 1):
            raise NotKnown(f"git {words[0]} failed")
        return output

    def entries(self, *words: str, given: bytes = b"") -> list[str]:
        """For output whose items end in a zero byte."""
        return os.fsdecode(self.run(*words, given=given)).split("\0")[:-1]

    def line(self, *words: str) -> str:
        """Empty if it fails."""
        code, output = self._run(words, b"")
        return "" if code else os.fsdecode(output).strip()

    def commit(self, name: str) -> str:
        """Its id; empty if there is none of that name."""
        if not name or name.startswith("-"):
            return ""
        return self.line("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")

    def branch(self) -> str:
        return self.line("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")

    def commits(self, *selection: str) -> list[tuple[str, str]]:
        """Each one's id, and a line about it."""
        listed = self.run("rev-list", "--format=%h %an: %s", *selection, "--")
        lines = listed.decode(errors="replace").split("\n")
        return [(lines[at].split()[1], lines[at + 1][:300]) for at in range(0, len(lines) - 1, 2)]

    def path(self, name: str) -> str:
        return os.path.join(self.top, os.path.normpath(name))
