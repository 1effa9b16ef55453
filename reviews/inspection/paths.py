"""Paths on the agent's machine, judged by their spelling alone."""

import posixpath
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Self

UNKNOWN_HOME = "/home/~"

_WINDOWS = re.compile(r"[A-Za-z]:[/\\]|\\\\")
_HOME = re.compile(r"/(?:home|Users|[a-z]:/Users)/[^/]+|/root(?=/|$)")
_TEMPORARY = re.compile(r"(?:(?:/private)?(?:/tmp|/var/tmp|/var/folders/[^/]+/[^/]+/T)|/dev/shm)/(?!\*+$).")
_SYSTEM = re.compile(
    r"(?:/private)?/(?:etc|s?bin|usr/(?!src)|lib\w*|boot|dev|proc|sys|var/(?:l|spool)|System|Library)"
)
_HARMLESS_DEVICES = re.compile(r"/dev/(?:null|zero|u?random|std(?:in|out|err)|tty|fd/\d+)")
_GLOB = re.compile(r"[*?[]")

# Files that govern the agent, or that run later by themselves.
_GOVERNING = re.compile(
    r"""(?:^|/)(?:
      \.git(?:$|/(?!.*\.lock$)) | \.git(?:config|modules|hooks) | \.husky | \.pre-commit-config\.ya?ml
    | \.?lefthook[\w-]*\.ya?ml | \.github(?:$|/(?:workflows|actions|hooks)) | \.gitlab-ci\.ya?ml | \.gitlab/ci
    | \.(?:circleci|buildkite|woodpecker|devcontainer) | \.(?:gitea|forgejo)/workflows | jenkinsfile
    | \.(?:travis|drone|woodpecker)\.ya?ml | (?:azure|bitbucket)-pipelines\.ya?ml | cloudbuild\.ya?ml
    | \.claude(?!/worktrees/) | \.(?:codex|gemini|cursor|windsurf|continue|roo) | \.(?:mcp|claude)\.json
    | \.aider\.conf\.yml | opencode\.jsonc? | \.vscode/(?:tasks|settings|mcp)\.json
    | \.envrc | \.(?:bashrc|bash_profile|bash_login|profile|zshrc|zshenv|zprofile|zlogin) | \.ssh
    )(?:$|/|(?<=/))""",
    re.VERBOSE,
)
_CREDENTIALS = re.compile(
    r"""(?:^|/)(?:
      [\w-]*\.env(?:\.(?![\w.-]*(?:example|sample|template|dist|defaults|schema|[jt]s|py|go|md)$)[\w.-]+)?
    | \.(?:envrc|netrc|pgpass|my\.cnf|npmrc|pypirc|git-credentials|vault-token|htpasswd|s3cfg|boto|dev\.vars)
    | \.ssh(?:/(?!known_hosts|config$|authorized_keys|.*\.pub$).*)? | id_(?:rsa|dsa|ecdsa|ed25519)
    | \.aws(?:/(?!config$).*)? | \.(?:gnupg|azure|password-store)(?:/.*)? | \.kube(?:/config.*)? | kubeconfig
    | \.docker(?:/config\.json)? | \.config/(?:gh|glab-cli|gcloud|hub|op|rclone)(?:/.*)? | keychains(?:/.*)?
    | \.(?:codex|composer)/auth\.json | \.gemini/oauth_creds\.json | \.m2/settings\.xml
    | \.?(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml|ini|txt|xml|csv|tfrc\.json))
    | \.(?:gem|cargo)/credentials
    | (?:service[-_]?account|client_secret)[\w-]*\.json
    | [^/]*\.(?:pem|key|p12|pfx|jks|keystore|ppk|kdbx|tfstate)
    | etc/g?shadow | proc/[^/]+/environ | run/secrets(?:/.*)? | \.(?:bash|zsh|psql|mysql)_history
    )$""",
    re.VERBOSE,
)
_PUBLIC = re.compile(r"(?:^|[/_.-])(?:public|pub|cert|ca|cacert|fullchain|chain)\.(?:pem|key)$")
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
    if _WINDOWS.match(path):
        path = "/" + path[0].lower() + path[1:].replace("\\", "/")
    elif re.match(r"/[a-z]:", cwd):
        path = path.replace("\\", "/")
    if path == "~" or path.startswith("~/"):
        path = home + path[1:]
    elif re.match(r"~[\w+-]", path):
        path = f"/home/{path[1:]}"
    return "/" + posixpath.normpath(posixpath.join(cwd, path)).lstrip("/")


def is_absolute(path: str) -> bool:
    return path.startswith("/") or bool(_WINDOWS.match(path))


def lies_in(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def is_temporary(path: str) -> bool:
    return bool(_TEMPORARY.match(path))


def is_system(path: str) -> bool:
    return bool(_SYSTEM.match(path))


def is_harmless_device(path: str) -> bool:
    return bool(_HARMLESS_DEVICES.fullmatch(path))


def governs(path: str) -> bool:
    return any(_GOVERNING.search(each) for each in _readings(path.lower(), _TYPICAL_GOVERNING))


def holds_credentials(path: str) -> bool:
    readings = _readings(path.lower(), _TYPICAL_CREDENTIALS)
    return any(_CREDENTIALS.search(each) and not _PUBLIC.search(each) for each in readings)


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


def _fits(name: str, pattern: str) -> bool:
    return name == pattern or (fnmatchcase(name, pattern) and pattern.startswith(".") == name.startswith("."))


@dataclass(frozen=True)
class Workspace:
    """Where the agent works. Without a `root`, nothing is inside it."""

    root: str = ""
    cwd: str = "/~/~/~/~"  # deep, so that `..` from an unknown folder is not taken for the top
    home: str = UNKNOWN_HOME

    @classmethod
    def at(cls, root: str, cwd: str | None = None, home: str | None = None) -> Self:
        root = normalised(root, "/", "")
        likely_home = _HOME.match(root)
        home = normalised(home, "/", "") if home else likely_home[0] if likely_home else UNKNOWN_HOME
        return cls(root, normalised(cwd, "/", "") if cwd else root, home)

    def holds(self, path: str) -> bool:
        if not self.root or not lies_in(path, self.root):
            return False
        # A workspace of `/` or of a home folder does not make the system or the dotfiles the project's.
        is_dotfile = lies_in(self.home, self.root) and path.startswith(f"{self.home}/.")
        return self.root != "/" and not is_dotfile

    def is_scratch(self, path: str) -> bool:
        return is_temporary(path) and not lies_in(path, self.home) and not self.is_vital(path)

    def is_vital(self, pattern: str) -> bool:
        """Whether removing it takes the workspace, its history, a home folder or a top-level folder."""
        whole = re.sub(r"(?:/\*+)+$", "", pattern)
        if _HOME.fullmatch(whole) or (whole.count("/") <= 1 and not is_temporary(f"{whole}/x")):
            return True
        vital = (self.home, self.root, f"{self.root}/.git") if self.root else (self.home,)
        return any(takes_in(pattern, folder) for folder in vital)

    def shown(self, path: str) -> str:
        """The path as its user would write it."""
        if self.root and self.root != "/" and lies_in(path, self.root):
            return posixpath.relpath(path, self.root)
        if lies_in(path, self.home):
            return "~" + path.removeprefix(self.home)
        return posixpath.relpath(path, self.cwd) if not self.root and path.startswith("/~") else path
