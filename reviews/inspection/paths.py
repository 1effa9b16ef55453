"""Paths on the agent's machine, judged by their spelling alone."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Self

from reviews.inspection import clients, unknowns
from reviews.text.credentials_files import is_credentials_file

UNKNOWN_HOME = "/home/~"

_WINDOWS = re.compile(r"[A-Za-z]:[/\\]|\\\\")
# `\\?\C:\a.\b::$DATA` is `C:\a\b`.
_IGNORED_BY_WINDOWS = re.compile(
    r"^[/\\]{2}[?.][/\\](?=[A-Za-z]:)|(?i:::\$DATA)$|(?<=[^/\\. ])[. ]++(?=[/\\]|$)"
)
_DRIVE = re.compile(r"/[a-z]:")
_MOUNTED_DRIVE = re.compile(r"^(?:/mnt|/cygdrive)?/([A-Za-z])(?=/|$)")  # as Git Bash and WSL spell one
_HOME = re.compile(r"/(?:home|Users|[a-z]:/(?i:Users))/[^/]+|/root(?=/|$)")
_TEMPORARY = re.compile(
    r"(?:(?:/private)?(?:/tmp|/var/tmp|/var/folders/[^/]+/[^/]+/T)|/dev/shm"
    r"|/[a-z]:(?i:/Users/[^/]+/AppData/Local|/Windows)?/(?i:te?mp))/(?![*/]+$)."
)
_SYSTEM = re.compile(
    r"(?:/private)?/(?:etc|s?bin|usr/(?!src)|lib\w*|boot|dev|proc|sys|var/(?:l|spool)|System|Library)"
)
_HARMLESS_DEVICES = re.compile(r"/dev/(?:null|zero|u?random|std(?:in|out|err)|tty|fd/\d+)|/[a-z]:.*/(?i:nul)")
# Where editors and tools put the work trees of `shop`: `shop.worktrees/fix`.
_WORK_TREE_BESIDE = re.compile(r"(?:[.-]|__?)worktrees/\w[\w.-]*")
_GLOB = re.compile(r"[*?[]")

# Files that govern the agent, or that run later by themselves.
_GOVERNING = re.compile(
    r"""(?:^|/)(?:
      \.git(?:$|/(?!.*\.lock$)(?:
          [^/]*$ | (?:hooks|info|modules|objects|refs|reftable|logs|lfs|rebase-\w+|[^/]*[*?[][^/]*)/
        | worktrees/[^/]+/?(?:$|(?:config\.worktree|commondir|gitdir|index|\w*head|info|refs|logs)\b(?![.-]))
      ))
    | \.git(?:config|modules|hooks) | \.husky | \.pre-commit-config\.ya?ml
    | \.?lefthook[\w-]*\.ya?ml | \.github(?:$|/(?:workflows|actions|hooks|\*+|\x04))
    | \.gitlab-ci\.ya?ml | \.gitlab/ci
    | \.(?:circleci|buildkite|woodpecker|devcontainer) | \.(?:gitea|forgejo)/workflows | jenkinsfile
    | \.(?:travis|drone|woodpecker)\.ya?ml | (?:azure|bitbucket)-pipelines\.ya?ml | cloudbuild\.ya?ml
    | \.(?:claude|codex|gemini|cursor|copilot|opencode|windsurf|continue|roo)(?!/worktrees/)
    | \.(?:mcp|claude)\.json | \.agents/skills | \.config/(?:opencode|needs-you) | \.local/state/needs-you
    | \.aider\.conf\.yml | opencode\.jsonc? | \.vscode/(?:tasks|settings|mcp)\.json
    | \.envrc | \.(?:bashrc|bash_profile|bash_login|profile|zshrc|zshenv|zprofile|zlogin) | \.ssh
    )(?:$|/|(?<=/))""",
    re.VERBOSE,
)
# What a glob is tried against, since there is no disk to look at.
_TYPICAL_CREDENTIALS = (
    ".env",
    ".env.local",
    ".env.production",
    ".netrc",
    ".ssh",
    ".aws",
    "id_rsa",
    "a.pem",
    "a.key",
)
_TYPICAL_GOVERNING = (".git", ".github", ".claude", ".bashrc")


def normalised(path: str, cwd: str, home: str) -> str:
    """An absolute path without `.` and `..`, in the POSIX form also for Windows."""
    if _DRIVE.match(cwd) or _WINDOWS.match(path):
        path = _IGNORED_BY_WINDOWS.sub("", path)
    if _WINDOWS.match(path):
        path = "/" + path[0].lower() + path[1:].replace("\\", "/")
    elif _DRIVE.match(cwd):
        path = _MOUNTED_DRIVE.sub(lambda drive: f"/{drive[1].lower()}:", path)
        path = re.sub(r"^([A-Za-z]):", lambda drive: f"/{drive[1].lower()}:/", path)
        path = (cwd[:3] if path.startswith("\\") else "") + path.replace("\\", "/")
    if path == "~" or path.startswith("~/"):
        path = home + path[1:]
    elif re.match(r"~[\w+-]", path):
        path = f"/home/{path[1:]}"
    return "/" + posixpath.normpath(posixpath.join(cwd, path)).lstrip("/")


def is_absolute(path: str) -> bool:
    return path.startswith("/") or bool(_WINDOWS.match(path))


def lies_in(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def is_glob(path: str) -> bool:
    return bool(_GLOB.search(path))


def is_temporary(path: str) -> bool:
    return bool(_TEMPORARY.match(path))


def is_system(path: str) -> bool:
    return bool(_SYSTEM.match(path))


def is_harmless_device(path: str) -> bool:
    return bool(_HARMLESS_DEVICES.fullmatch(path))


def governs(path: str) -> bool:
    return any(_GOVERNING.search(each) for each in _readings(path.lower(), _TYPICAL_GOVERNING))


def holds_credentials(path: str) -> bool:
    return any(map(is_credentials_file, _readings(path.lower(), _TYPICAL_CREDENTIALS)))


def _readings(path: str, typical: tuple[str, ...]) -> list[str]:
    """The path, and the typical names that a glob in it aims at. A bare `*` aims at nothing."""
    readings, parts = [path], path.split("/")
    for place, part in enumerate(parts if _GLOB.search(path) else ()):
        if (_GLOB.search(part) and part.strip("*") not in ("", ".")) or part == ".*":
            fitting = (name for name in typical if fnmatchcase(name, part) and part[0] in (name[0], "*"))
            readings += ["/".join([*parts[:place], name, *parts[place + 1 :]]) for name in fitting]
    return readings


def takes_in(pattern: str, folder: str) -> bool:
    """Whether the path or glob is the folder, a folder above it, or all that is in it."""
    wanted, parts = (
        [part for part in pattern.split("/") if part],
        [part for part in folder.split("/") if part],
    )
    while wanted and len(wanted) > len(parts) and not wanted[-1].strip("*"):
        wanted.pop()
    return len(wanted) <= len(parts) and all(map(_fits, parts, wanted))


def may_reach(pattern: str, folder: str, *, and_all_in_it: bool) -> bool:
    """Whether the path or glob can be the folder or lie in it. Some disks ignore letter case."""
    wanted, parts = (each.lower().strip("/").split("/") for each in (unknowns.spelt(pattern, "*"), folder))
    for step, part in zip(wanted, parts, strict=False):
        if step == "**":
            return True
        if step and not _fits(part, step):
            return False
    return len(wanted) >= len(parts) or and_all_in_it


def _fits(name: str, pattern: str) -> bool:
    return name == pattern or (fnmatchcase(name, pattern) and pattern.startswith(".") == name.startswith("."))


@dataclass(frozen=True)
class Workspace:
    """Where the agent works. Without a `root`, nothing is inside it."""

    root: str = ""
    cwd: str = "/~/~/~/~"  # deep, so that `..` from an unknown folder is not taken for the top
    home: str = UNKNOWN_HOME
    folders: tuple[str, ...] = ()  # that belong to the project too: its work trees, and what the user added
    client: str = ""  # the coding agent that works there

    @classmethod
    def at(
        cls, root: str, cwd: str | None = None, home: str | None = None, folders: Sequence[str] = ()
    ) -> Self:
        root = normalised(root, "/", "")
        likely_home = _HOME.match(root)
        home = normalised(home, root, "") if home else likely_home[0] if likely_home else UNKNOWN_HOME
        place = cls(root, root, home)
        others = (place.locate(folder, root) for folder in folders)
        wider = tuple(folder for folder in others if not lies_in(home, folder))
        return cls(root, place.locate(cwd or root, root), home, wider)

    @property
    def project(self) -> str:
        return posixpath.basename(self.root) or self.root

    @property
    def is_windows(self) -> bool:
        return bool(_DRIVE.match(self.root))

    def locate(self, path: str, folder: str) -> str:
        """The absolute path. On Windows, the root and the home folder are found in any letter case."""
        whole = normalised(path, self.root if self.is_windows and path.startswith("/") else folder, self.home)
        for known in (self.root, self.home) if self.is_windows else ():
            if lies_in(whole.lower(), known.lower()):
                return known + whole[len(known) :]
        return whole

    def holds(self, path: str) -> bool:
        return bool(self.folder_of(path))

    def folder_of(self, path: str) -> str:
        """The innermost of the project's folders in which it lies, if any."""
        # A workspace of `/` or of a home folder does not make the system or the dotfiles the project's.
        is_dotfile = lies_in(self.home, self.root) and path.startswith(f"{self.home}/.")
        if self.root in ("", "/") or is_dotfile:
            return ""
        folders = (self.root, *self.folders)
        if path.startswith(self.root) and (beside := _WORK_TREE_BESIDE.match(path, len(self.root))):
            folders += (path[: beside.end()],)
        return max((each for each in folders if lies_in(path, each)), key=len, default="")

    def within(self, path: str) -> str:
        """Without the project's own path, which may well lie in a folder such as `.claude`."""
        return path.removeprefix(self.folder_of(path))

    def is_scratch(self, path: str) -> bool:
        """Whether it is a temporary file, or one of the coding agent's own notes."""
        if self.client and clients.keeps_notes_in(self.client, self.shown(path)):
            return True
        is_in_home = lies_in(path, self.home) and not self.is_windows
        return is_temporary(path) and not is_in_home and not self.holds(path) and not self.is_vital(path)

    def is_vital(self, pattern: str) -> bool:
        """Whether removing it takes the workspace, its history, a home folder or a top-level folder."""
        whole = re.sub(r"(?:/\*+)+$", "", pattern)
        if _HOME.fullmatch(whole) or (whole.count("/") <= 1 and not is_temporary(f"{whole}/x")):
            return True
        vital = (self.home, self.root, f"{self.root}/.git") if self.root else (self.home,)
        return any(takes_in(pattern, folder) for folder in vital)

    def governs(self, path: str) -> bool:
        is_a_note = self.client and clients.keeps_notes_in(self.client, self.shown(path))
        return governs(self.within(path)) and not is_a_note

    def shown(self, path: str) -> str:
        """The path as its user would write it."""
        if self.root and self.root != "/" and lies_in(path, self.root):
            return path[len(self.root) + 1 :] or "."
        if lies_in(path, self.home):
            return "~" + path.removeprefix(self.home)
        if _DRIVE.match(path):
            return path[1].upper() + path[2:]
        return posixpath.relpath(path, self.cwd) if not self.root and path.startswith("/~") else path
