"""The subcommands of git that reach a remote."""

import posixpath

from reviews.inspection import http
from reviews.inspection.effects import Effect
from reviews.inspection.shell.command import Command
from reviews.inspection.shell.programs.rows import does

_RUNS_PROGRAMS = "--upload-pack --receive-pack --exec --ext-diff --open-files-in-pager --template --config"


def _remote_name(remote: str) -> str:
    return http.place_of(remote, with_path=True) if "://" in remote else remote


def fetch(command: Command) -> None:
    found = command.options(
        "-b -o -j -u -c --branch --depth --origin --filter --reference --separate-git-dir"
    )
    command.refuse(
        found, f"{_RUNS_PROGRAMS} --separate-git-dir {'-u -c' if command.sort == 'git clone' else ''}"
    )
    remote, *rest = found.operands or ["its remotes"]
    if "::" in remote:
        command.cannot_read("Reaches a remote through a helper program")
    command.does(Effect.FETCH, "Fetches from {}", _remote_name(remote))
    if command.sort == "git clone":
        command.changes("".join(rest[:1]) or posixpath.basename(remote).removesuffix(".git"), "Clones into")
    elif any(
        ":" in each and (found.has("-f --force") or each.startswith("+")) and "refs/remotes/" not in each
        for each in rest
    ):
        does(Effect.DISCARD, "Replaces a local branch")(command)
    elif command.sort == "git pull":
        command.does_here(Effect.COMMIT, "Merges what it fetched")


def _current_branch(command: Command) -> str:
    """A switch earlier in the line is named, so that a grant on `git push` does not follow it to main."""
    switches = " or ".join(dict.fromkeys(command.report.branches))
    return f"the current branch (after a switch to {switches})" if switches else "the current branch"


def push(command: Command) -> None:
    found = command.options("-o --push-option --repo")
    command.refuse(found, _RUNS_PROGRAMS)
    remote, *references = found.operands or [found.value("--repo", "its remote")]
    remote = _remote_name(remote)
    if found.has("-n --dry-run") and "--no-dry-run" not in command.args:
        return command.does(Effect.FETCH, "Tries a push to {} without making it", remote)
    everything = {
        "--all": "all branches",
        "--mirror": "everything",
        "--tags": "all tags",
        "--follow-tags": "its tags",
    }
    extras = [words for option, words in everything.items() if found.has(option)]
    forces = found.has("-f --force --force-with-lease --force-if-includes --mirror --prune")
    unchecked = ", skipping hooks" if found.has("--no-verify") else ""
    if not references and (not extras or found.has("--follow-tags")):
        references = ["HEAD"]
    for reference in [*references, *extras]:
        source, colon, branch = reference.lstrip("+").rpartition(":")
        branch = _current_branch(command) if branch in ("HEAD", "@") else branch.removeprefix("refs/heads/")
        target = (
            f"{remote}/{branch}{unchecked}"
            if " " not in branch + remote
            else f"{branch} to {remote}{unchecked}"
        )
        if found.has("-d --delete") or (colon and not source and branch):
            command.does(Effect.DESTROY, f"Deletes {branch} on {remote}", target)
        elif forces or reference.startswith("+"):
            command.does(Effect.DESTROY, f"Force-pushes {branch} to {remote}", target)
        else:
            command.does(
                Effect.PUBLISH, f"Pushes {branch or 'all matching branches'} to {remote}{unchecked}", target
            )
