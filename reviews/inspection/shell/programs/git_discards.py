"""The subcommands of git that can throw work away. With facts, they count only if there is some to lose."""

import re
from typing import Any

from reviews.inspection import unknowns
from reviews.inspection.effects import CURRENT_BRANCH, Effect
from reviews.inspection.facts import Question
from reviews.inspection.shell.command import Command
from reviews.inspection.shell.options import Options
from reviews.inspection.shell.programs.rows import does

_CREATING = "-b -B -c -C --orphan --create --force-create"
_FILE_NAME = re.compile(
    r"^\.|^:|[*?]|/$|\.[A-Za-z]\w{0,9}$|^(?:src|lib|app|pkg|internal|packages|apps|tests?)/"
)
# Any other word could as well be a folder, whose changes a checkout would throw away.
_BRANCH_NAME = re.compile(
    r"(?:main|master|trunk|dev|devel|develop|development|next|stable|staging|production|gh-pages|\w*HEAD)(?:[~^].*)?"
    r"|(?:origin|upstream|refs|feat|feature|fix|bugfix|hotfix|chore|refactor|release|perf|ci|wip|exp|issue|pr"
    r"|dependabot|renovate|claude|codex|copilot|cursor)s?[/-].+"
    r"|[0-9a-f]{7,40}(?:[~^].*)?|v?\d+\.\d.*|.*\d{2,}-[a-z].*|.*[A-Za-z]-\d{2,}|(?:[\w.-]+/)?[a-z]+(?:-[a-z0-9]+){2,}"
)
# What the machine says is from before the call. After these, it no longer tells what would be lost.
_MAKE_COMMITS = {
    f"git {name}"
    for name in ("commit", "am", "cherry-pick", "revert", "merge", "rebase", "reset", "update-ref", "branch")
}
_CHANGE_FILES = {
    f"git {name}" for name in ("add", "checkout", "switch", "stash pop", "stash apply", "rm", "apply", "mv")
}
_STASH = {"git stash", "git stash push", "git stash save", "git stash pop", "git stash drop"}


def folder_of(command: Command) -> str:
    """Where the machine can be asked about the repository; empty if it cannot."""
    folder = command.folders[0]
    can_ask = command.report.machine and len(command.folders) == 1 and command.workspace.holds(folder)
    return folder if can_ask and unknowns.is_known(folder) else ""


def _discards(command: Command, text: str, outdated_by: set[str], **question: Any) -> None:
    folder, report = folder_of(command), command.report
    is_current = report.operations.isdisjoint(outdated_by) and unknowns.is_known("".join(command.args))
    loss = report.would_lose({**question, "folder": folder}) if folder else None
    if folder and not is_current:
        _mind_all_work(command, folder, is_stashed=question["ask"] == "stash")
    is_harmless = (
        loss is not None and not loss and is_current and not (question["ask"] == "changes" and report.moved)
    )
    if is_harmless:
        command.does_here(Effect.COMMIT, "Runs {}, which loses nothing here")
    else:
        does(Effect.DISCARD, text)(command)


def _all_changes_in(folder: str) -> Question:
    return {"ask": "changes", "paths": [], "source": "HEAD", "moves_branch": False, "folder": folder}


def _mind_all_work(command: Command, folder: str, *, is_stashed: bool) -> None:
    """Earlier parts of the line may have put any uncommitted work where this part drops it."""
    report = command.report
    new = {
        "ask": "untracked",
        "paths": [":/"],
        "ignored": "not",
        "folders": True,
        "repositories": False,
        "folder": folder,
    }
    takes_new_files = "git add" in report.operations or any(
        "-u" in words for words in report.commands if "stash" in words
    )
    (report.would_lose if is_stashed else report.save)(_all_changes_in(folder))
    (report.would_lose if takes_new_files else report.save)(new)


def reverses_a_patch(command: Command) -> None:
    """`git diff | git apply -R` takes back uncommitted work, in files that the line does not name."""
    if folder := folder_of(command):
        command.report.save(_all_changes_in(folder))


def throw_away(command: Command, paths: list[str], *, source: str = "", moves_branch: bool = False) -> None:
    """It puts files back as `source` has them, or else as the index does. With no paths, all of them."""
    for path in paths:
        command.touches(path, recursive=True)
        if source not in ("", "HEAD"):  # a task that is run next would not be the one on disk now
            command.report.changed.update(command.resolve(path))
    question = {"ask": "changes", "paths": paths, "source": source, "moves_branch": moves_branch}
    _discards(command, "Throws away uncommitted changes", _MAKE_COMMITS | _CHANGE_FILES, **question)


def checkout(command: Command) -> None:
    found = command.options(_CREATING)
    names, created = [word for word in found.operands if word != "-"], found.value(_CREATING)
    may_name_files = command.operation == "git checkout" and not (created or found.has("-t --track --detach"))
    first = "".join(found.operands[:1])
    if found.has("-p --patch --pathspec-from-file"):
        does(Effect.DISCARD, "Throws away uncommitted changes")(command)
    elif may_name_files and (found.after_dashes or len(names) > 1):
        has_source = (
            len(names) > len(found.after_dashes) if found.after_dashes else not _FILE_NAME.search(first)
        )
        throw_away(command, names, source=first if has_source else "")
        return
    elif found.has("-f --force --discard-changes") and not _FILE_NAME.search(first):
        throw_away(command, [], source=first or "HEAD")
    elif found.has("-B -C --force-create"):
        drop_branches(command, Options(operands=[created]))
    elif may_name_files and any(map(unknowns.can_be_anything, names)):
        command.does(
            Effect.UNKNOWN, "Checks out a branch or a file that is not known until it runs", definite=False
        )
    elif may_name_files and names and _may_be_a_path(command, first):
        throw_away(command, names)
        if _FILE_NAME.search(first):
            return
    else:
        command.does_here(Effect.COMMIT, "Switches branch")
    if created or first:
        start = (first or "HEAD") if created else first
        command.report.branches.append((CURRENT_BRANCH, "") if first == "-" else (created or first, start))


def _may_be_a_path(command: Command, name: str) -> bool:
    is_ours = any(name == branch for branch, _ in command.report.branches)
    is_like_a_branch = not _FILE_NAME.search(name) and (
        _BRANCH_NAME.fullmatch(name) or not unknowns.is_known(name)
    )
    if is_like_a_branch and folder_of(command):
        return (
            command.report.operations.isdisjoint(_MAKE_COMMITS | _CHANGE_FILES) and not command.report.moved
        )
    return not (is_ours or is_like_a_branch)


def restore(command: Command) -> None:
    found = command.options("-s --source")
    if found.has("-S --staged") and not found.has("-W --worktree"):
        return command.does_here(Effect.COMMIT, "Unstages changes")
    source = found.value("-s --source", "HEAD" if found.has("-S --staged") else "")
    throw_away(command, [] if found.has("--pathspec-from-file") else found.operands, source=source)


def reset(command: Command) -> None:
    found = command.options()
    command.refuse(found, "")
    if found.has("--hard --merge"):
        throw_away(command, [], source="".join(found.operands[:1]) or "HEAD", moves_branch=True)
    else:
        command.does_here(Effect.COMMIT, "Moves the branch or unstages, keeping the files")


def clean(command: Command) -> None:
    found = command.options("-e --exclude")
    for path in found.operands or ["."]:
        command.touches(path, recursive=True)
    _discards(
        command,
        "Deletes files that git does not track",
        _MAKE_COMMITS
        | _CHANGE_FILES
        | {"mv", "git restore"}
        | ({">", "tee"} if ".gitignore" in command.report.names else set()),
        ask="untracked",
        paths=found.operands,
        ignored="only" if found.has("-X") else "too" if found.has("-x") else "not",
        folders=found.has("-d") or bool(found.operands),
        repositories=len(found.among("-f --force")) > 1,
    )


def drop_branches(command: Command, found: Options) -> None:
    names = (
        found.operands[-1:]
        if found.has("-M -C")
        else found.operands
        if found.has("-D -d --delete")
        else found.operands[:1]
    )
    command.report.branches += [(CURRENT_BRANCH, "")] * found.has("-M")
    text = "Deletes or replaces a branch, merged or not"
    if found.has("-r --remotes"):
        return does(Effect.DISCARD, text)(command)
    _discards(command, text, _MAKE_COMMITS, ask="branches", names=names)


def drop_stash(command: Command) -> None:
    which = "" if command.operation.endswith("clear") else "".join(command.options().operands[:1]) or "0"
    _discards(
        command,
        "Throws away stashed changes",
        _STASH,
        ask="stash",
        which=re.sub(r"^stash@\{(\d+)\}$", r"\1", which),
    )
