"""What a push or a pull request would send, by the remote's branches as they were last fetched."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from .git import MOST_LISTED, Git
from .holdings import Disk
from .names import holds_credentials
from .project import NotKnown, printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_FILES = 2000


def push(disk: Disk, question: Mapping[str, Any]) -> dict[str, Any]:
    git, named = disk.git_in(question["folder"]), question["source"]
    local = git.branch() if named in ("HEAD", "") else named if git.commit(f"refs/heads/{named}") else ""
    if named and not local and git.commit(f"refs/tags/{named}"):
        raise NotKnown("it is a tag")
    remote = question["remote"] or _remote_of(git, local)
    branch = question["branch"] or local
    if question.get("as_configured"):
        branch = _as_configured(git, remote, local, branch, is_bare=not question["branch"])
    source = git.commit(named) if named else ""
    if not branch or (named and not source and not question["staged"]):
        raise NotKnown("there is no such branch")
    default = _default_branch(git, remote)
    target = (question["base"] or default) if "base" in question else branch
    theirs = git.commit(f"refs/remotes/{remote}/{target}")
    commits = git.commits(source, "--not", theirs or f"--remotes={remote}") if source else []
    other_branches = [f"--exclude={remote}/{branch}", f"--exclude={remote}/HEAD", f"--remotes={remote}"]
    kept = [source] if source else other_branches
    dropped = git.commits(theirs, "--not", *kept) if theirs else []
    return {
        "remote": remote,
        "branch": printable(branch),
        "is_default": branch == default,
        "is_new": not theirs,
        "count": len(commits),
        "commits": [line for _, line in commits[:MOST_LISTED]],
        "files": _files(git, [commit for commit, _ in commits], staged=question["staged"]),
        "dropped_count": len(dropped),
        "dropped": [line for _, line in dropped[:MOST_LISTED]],
    }


def _remote_of(git: Git, branch: str) -> str:
    settings = (f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote")
    remotes = [name[7:-4] for name in git.config if name.startswith("remote.") and name.endswith(".url")]
    chosen = next(filter(None, map(git.config.get, settings)), remotes[0] if len(remotes) == 1 else "origin")
    if chosen not in remotes:  # An address can hold a password.
        raise NotKnown("it has no named remote")
    return chosen


def _as_configured(git: Git, remote: str, local: str, branch: str, *, is_bare: bool) -> str:
    mode = git.config.get("push.default", "simple")
    if (
        f"remote.{remote}.push" in git.config
        or f"remote.{remote}.mirror" in git.config
        or (is_bare and mode == "matching")
    ):
        raise NotKnown("the repository's settings choose what is pushed")
    upstream = git.config.get(f"branch.{local}.merge", "").removeprefix("refs/heads/")
    return upstream if upstream and mode in ("upstream", "tracking") and branch == local else branch


def _default_branch(git: Git, remote: str) -> str:
    prefix = f"refs/remotes/{remote}/"
    said = git.line("symbolic-ref", "--quiet", f"{prefix}HEAD").removeprefix(prefix)
    return said or next((name for name in ("main", "master", "trunk") if git.commit(prefix + name)), "")


def _files(git: Git, commits: list[str], *, staged: bool) -> list[str]:
    """Of every commit, since a file that a later one removes is sent all the same."""
    options = ("-z", "--name-status", "--no-renames")
    listed = []
    if commits:
        given = "".join(f"{commit}\n" for commit in commits).encode()
        listed += git.entries("diff-tree", "--stdin", "-r", "--root", "--no-commit-id", *options, given=given)
    if staged and git.commit("HEAD"):
        listed += git.entries("diff-index", "--cached", *options, "HEAD", "--")
    changes = list(zip(listed[::2], listed[1::2], strict=True))
    sent = {name for status, name in changes if status != "D"}
    names = {name if name in sent else f"{name} (deleted)" for _, name in changes}
    return _credentials_first(names)


def unstaged(disk: Disk, question: Mapping[str, Any]) -> dict[str, Any]:
    """The new files that `git add` would take."""
    git, ignoring = disk.git_in(question["folder"]), [] if question["ignored"] else ["--exclude-standard"]
    names = git.entries(
        "ls-files", "-z", "--others", "--full-name", *ignoring, "--", *question["paths"] or [":/"]
    )
    return {"names": _credentials_first(names)}


def _credentials_first(names: Iterable[str]) -> list[str]:
    """So that none is among those that are cut off."""
    ordered = sorted(names, key=lambda name: (not holds_credentials(name), name))
    return [printable(name) for name in ordered[:_MOST_FILES]]
