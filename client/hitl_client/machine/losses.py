"""What a delete, an overwrite or one of git's discards would take."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping

from .git import Git
from .holdings import Disk, Index, Taken
from .project import NotKnown, local

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Question = Mapping[str, Any]

_IGNORED_OPTIONS = {"not": ["--exclude-standard"], "only": ["--exclude-standard", "--ignored"], "too": []}


def files(disk: Disk, question: Question, *, anywhere: bool = False) -> Taken:
    """With `anywhere`, also beyond the project, which is for saving and never for an answer."""
    taken, start = Taken(), os.path.dirname(question["path"].partition("*")[0])
    if not anywhere and not disk.project.holds(os.path.realpath(local(question["path"]))):
        disk.project.inside(start)
    paths = disk.matches(question["path"])
    if not anywhere and not all(map(disk.project.holds, paths)):
        raise NotKnown("it reaches beyond the project")
    disk.sort(paths, taken, deep=question["deep"], is_a_worktree=bool(question.get("is_a_worktree")))
    return taken


def changes(disk: Disk, question: Question) -> Taken:
    """Of putting files back as the index has them, or as the commit `source` does."""
    git, taken, paths = disk.git_in(question["folder"]), Taken(), question["paths"]
    index, head = Index(git, paths), git.commit("HEAD") if question["source"] else ""
    source = git.commit(question["source"]) if question["source"] else ""
    staged = set(index.entries) if question["source"] and not head else set[str]()
    if head:
        staged = set(map(git.path, _names(git, head, "d", paths)))
    for path in index.changed | staged:
        disk.unheld(path, taken, may_be_made=False)
        if path in staged and path not in taken.lost and not os.path.isdir(path):  # Only the index has it.
            taken.only_staged.append(path)
    taken.staged[git.top] = [entry for path in staged for entry in index.entries.get(path, ())]
    if source:  # It also writes over whatever stands where that commit has a file.
        incoming = [git.path(name) for name in _names(git, source, "D", paths)]
        in_the_way = {*incoming, *filter(os.path.isfile, map(os.path.dirname, incoming))}
        disk.sort(filter(os.path.lexists, in_the_way), taken, deep=True)
    if question["moves_branch"] and head and head != source:
        branch = git.branch()
        _dropped(git, taken, {f"refs/heads/{branch}" if branch else "HEAD": head}, source)
    return taken


def _names(git: Git, commit: str, kinds: str, paths: list[str]) -> list[str]:
    """Of the files in which the index differs from the commit."""
    options = ("--cached", "--name-only", "--no-renames", "--ignore-submodules", "-z")
    return git.entries("diff-index", *options, f"--diff-filter={kinds}", commit, "--", *paths)


def _dropped(git: Git, taken: Taken, refs: dict[str, str], to: str = "") -> None:
    own = [f"--exclude={name.removeprefix('refs/heads/')}" for name in refs]
    kept = [*filter(None, [to]), "--remotes", "--tags", *own, "--branches"]
    taken.commits = [line for _, line in git.commits(*refs.values(), "--not", *kept)] if refs else []
    if taken.commits:
        taken.refs = [
            {"top": git.top, "name": name, "commit": commit, "to": to} for name, commit in refs.items()
        ]


def branches(disk: Disk, question: Question) -> Taken:
    git, taken = disk.git_in(question["folder"]), Taken()
    if any(name == "-" or "@" in name for name in question["names"]):
        raise NotKnown("it names a branch by what came before")
    refs = (f"refs/heads/{name}" for name in question["names"])
    _dropped(git, taken, {ref: commit for ref in refs if (commit := git.commit(ref))})
    return taken


def stash(disk: Disk, question: Question) -> Taken:
    git, taken, which = disk.git_in(question["folder"]), Taken(), question["which"]
    if which and not which.isdigit():
        raise NotKnown("it names a stash in another way")
    stashes = git.commits("--walk-reflogs", "refs/stash") if git.commit("refs/stash") else []
    for commit, line in stashes[int(which) : int(which) + 1] if which else stashes:
        names = git.entries("diff-tree", "-r", "-z", "--name-only", f"{commit}^", commit)
        if untracked_files := git.commit(f"{commit}^3"):
            names += git.entries("ls-tree", "-r", "-z", "--name-only", "--full-tree", untracked_files)
        taken.commits.append(f"{line} ({', '.join(names[:10])}{', and more' * (len(names) > 10)})")
        taken.refs.append({"top": git.top, "name": "refs/stash", "commit": commit, "to": ""})
    return taken


def untracked(disk: Disk, question: Question) -> Taken:
    git, taken = disk.git_in(question["folder"]), Taken()
    which = _IGNORED_OPTIONS[question["ignored"]]
    # Where git would keep what is ignored in a new folder, it must list that folder file by file.
    whole = ["--directory"] if question["ignored"] != "not" or not question["folders"] else []
    names = git.entries("ls-files", "-z", "--others", "--full-name", *which, *whole, "--", *question["paths"])
    paths = [git.path(name) for name in names if question["folders"] or not name.endswith("/")]
    if not question["repositories"]:
        paths = [path for path in paths if not os.path.lexists(os.path.join(path, ".git"))]
    disk.sort(paths, taken, deep=True)
    return taken


QUESTIONS: dict[str, Callable[[Disk, Question], Taken]] = {
    "files": files,
    "changes": changes,
    "branches": branches,
    "stash": stash,
    "untracked": untracked,
}
