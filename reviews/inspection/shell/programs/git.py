"""git."""

import posixpath
import re

from reviews.inspection import patches, paths, unknowns
from reviews.inspection.effects import CURRENT_BRANCH, Effect
from reviews.inspection.facts import Names
from reviews.inspection.shell.command import Command, Row
from reviews.inspection.shell.programs import git_discards
from reviews.inspection.shell.programs.git_remotes import fetch, push
from reviews.inspection.shell.programs.rows import (
    Table,
    all_words,
    does,
    not_known,
    shows_secrets,
    subcommands,
    when,
)

_HARMLESS_SETTING = re.compile(
    r"(?:user|color|advice|log|status|format|column|i18n|gc)\.[\w.]+|(?:commit|tag)\.gpgsign|init\.defaultbranch"
    r"|core\.(?:quotepath|autocrlf|abbrev|filemode|whitespace|ignorecase)|pull\.(?:rebase|ff)|rebase\.auto\w+"
    r"|diff\.(?:renames|algorithm|noprefix|context|mnemonicprefix)|merge\.conflictstyle|safe\.directory"
    r"|merge\.ff|rerere\.\w+|fetch\.prune|grep\.\w+|core\.(?:longpaths|safecrlf|eol)"
)
_COMMAND_SETTING = re.compile(
    r"core\.(?:pager|editor|sshcommand|fsmonitor)|sequence\.editor|diff\.external|pager\.\w+"
)


def _git(command: Command) -> None:
    found = command.strict_options(
        "-P -p --no-pager --paginate --no-optional-locks --literal-pathspecs --no-replace-objects --bare",
        "-C -c --git-dir --work-tree",
        stop=True,
    )
    for folder in found.values("-C --work-tree") + [
        posixpath.dirname(p) or "." for p in found.values("--git-dir")
    ]:
        command.move_to(folder)
    for name, _, value in (setting.partition("=") for setting in found.values("-c")):
        if _COMMAND_SETTING.fullmatch(name.lower()):
            command.call_script(value)
        elif not _HARMLESS_SETTING.fullmatch(name.lower()):
            command.cannot_read("Changes git's setting {} for this command", name)
    command.args = found.operands
    _SUBCOMMANDS(command)


def _inspects(command: Command) -> None:
    found = command.options("-n -S -G -L -e --grep --author --since --until --format --output")
    command.refuse(found, "--ext-diff --open-files-in-pager -O")
    for path in found.values("--output") if "--output" in all_words(command) else ():
        command.writes(path)
    shows_content = command.operation in ("git show", "git diff", "git cat-file", "git blame") or found.has(
        "-p"
    )
    for word in (
        found.operands[command.operation == "git grep" :]
        if shows_content or command.operation == "git grep"
        else ()
    ):
        path = word.rpartition(":")[2]
        command.reads(path) if paths.holds_credentials(path) else command.touches(path, recursive=True)
    command.does(Effect.READ, "Reads the repository ({})")
    if found.has("--show-toplevel") and all(map(command.workspace.holds, command.folders)):
        command.output = command.workspace.root
    elif command.operation == "git ls-files" or found.has("--name-only"):
        places = found.operands if command.operation == "git ls-files" else found.after_dashes or []
        listed = [word if "*" in word else f"{word}/{unknowns.NAME}" for word in places]
        listed += [word for word in found.operands if "*" in word and word not in listed]
        command.output = "\n".join(listed) or f"./{unknowns.NAME}"
    elif command.operation in ("git rev-parse", "git merge-base", "git describe", "git rev-list") and not any(
        name.endswith(("dir", "path", "toplevel", "cdup")) for name, _ in found.given
    ):
        command.output = unknowns.NAME


def _commits(text: str) -> Row:
    return lambda command: command.does_here(Effect.COMMIT, text)


_SWITCHES = _commits("Switches branch")
_THROWS_AWAY = does(Effect.DISCARD, "Throws away uncommitted changes")


def _add(command: Command) -> None:
    """A credential in a commit is one push from being public."""
    found = command.options("--chmod")
    named = [path for path in found.operands if paths.holds_credentials(path)]
    is_broad = found.has("-A --all") or any(
        "." not in posixpath.basename(path).strip(".") or "*" in path for path in found.operands
    )
    if is_broad and (folder := git_discards.folder_of(command)):
        question = {
            "ask": "unstaged",
            "folder": folder,
            "paths": found.operands,
            "ignored": found.has("-f --force"),
        }
        new = command.report.ask(Names, question)
        named += [name for name in (new.names if new else ()) if paths.holds_credentials(name)]
    for path in () if found.has("-n --dry-run") else named:
        command.does(Effect.SECRET, "Stages the credentials in {} for a commit", path)
    command.does_here(Effect.COMMIT, "Stages changes")


def _branch(command: Command) -> None:
    found = command.options("-u --set-upstream-to --contains --no-contains --points-at --sort --format")
    command.refuse(found, "")
    if found.has("-D -M -C -f --force"):
        git_discards.drop_branches(command, found)
    elif found.has("-d -m -c -u --delete --move --copy --set-upstream-to --unset-upstream") or (
        found.operands and not found.has("-l -a -r --list --all --remotes --merged --no-merged")
    ):
        command.report.branches += [(CURRENT_BRANCH, "")] * found.has("-m --move")
        command.does_here(Effect.COMMIT, "Creates or renames a branch, or removes a merged one")
    else:
        _inspects(command)
        command.output = unknowns.NAME if found.has("--show-current") else command.output


def _clean(command: Command) -> None:
    (_inspects if command.options("-e").has("-n --dry-run") else git_discards.clean)(command)


def _tag(command: Command) -> None:
    found = command.options("-m -F -u --message --contains --points-at --sort --format")
    if found.has("-d -f --delete --force"):
        does(Effect.DISCARD, "Deletes or moves a tag")(command)
    else:
        (_commits("Makes a tag") if found.operands and not found.has("-l -v --list") else _inspects)(command)


def _commit(command: Command) -> None:
    found = command.options("-m -F -C -c -t --message --file --author --date --trailer")
    for path in found.values("-F --file"):
        command.reads(path)
    command.does_here(Effect.COMMIT, "Amends the last commit" if found.has("--amend") else "Makes a commit")


def _rebase(command: Command) -> None:
    found = command.options("-x --exec --onto -s -X")
    for code in found.values("-x --exec"):
        command.call_script(code)
    command.report.branches += [(name, name) for name in found.operands[1:2]]
    command.does_here(Effect.COMMIT, "Rebases the local branch")


def _moves_files(command: Command) -> None:
    found = command.options()
    if found.has("--cached -n --dry-run"):
        return command.does_here(Effect.COMMIT, "Stops tracking files")
    if command.operation == "git mv":
        if found.has("-f --force"):
            command.deletes("".join(found.operands[-1:]))
        return command.call(["mv", "--", *found.operands])
    if found.has("-f --force"):
        git_discards.throw_away(command, found.operands, source="HEAD")
    for path in found.operands:
        command.changes(path, "Deletes")


def _apply(command: Command) -> None:
    found = command.options("-p --directory --exclude --include")
    command.refuse(found, "--unsafe-paths")
    if found.has("--check --stat --numstat") and not found.has("--apply"):
        return _inspects(command)
    if found.has("-R --reverse"):
        git_discards.reverses_a_patch(command)
    patches.applies(command, "".join(command.content_of(path) or "" for path in found.operands or ["-"]))


def _config(command: Command) -> None:
    found = command.options("-f --file --type --default")
    verb = "".join(found.operands[:1])
    operands = found.operands[1:] if verb in ("get", "list", "set", "unset") else found.operands
    changes = found.has("-e --unset --unset-all --add --replace-all --edit --remove-section --rename-section")
    if (
        verb in ("get", "list")
        or found.has("--get --get-all --get-regexp")
        or (len(operands) < 2 and not changes and verb not in ("unset", "edit"))
    ):
        return _inspects(command)
    is_scratch = all(command.workspace.is_scratch(f"{folder}/x") for folder in command.folders)
    if is_scratch and not found.given and _HARMLESS_SETTING.fullmatch("".join(operands[:1]).lower()):
        return command.does_here(Effect.COMMIT, "Sets up a scratch repository")
    _CONFIGURES(command)


def _would_join_the_project(command: Command, path: str) -> bool:
    """Whether it is a plain folder beyond the workspace, and the repository is the project's."""
    workspace, [whole, *others] = command.workspace, command.resolve(path)
    is_special = paths.is_system(whole) or workspace.governs(whole) or command.is_vital(whole)
    is_plain = not others and unknowns.is_known(whole) and not paths.is_glob(whole) and not is_special
    return is_plain and not command.is_ours(whole) and all(map(workspace.holds, command.folders))


def _worktree(command: Command) -> None:
    found = command.options("-b -B --reason")
    if found.has("-B"):
        _THROWS_AWAY(command)
    for path in found.operands[: 2 if command.operation.endswith("move") else 1]:
        if command.operation == "git worktree add" and _would_join_the_project(command, path):
            text = "Makes a work tree at {}, which is then part of the project"
            shown = command.workspace.shown(command.resolve(path)[0])
            command.touches(path)
            command.does(Effect.OUTSIDE, text, shown, is_a_work_tree=True)
        elif command.operation != "git worktree remove":
            command.changes(path, "Makes a work tree at")
        elif found.has("-f --force") or command.report.machine:  # unforced, it still takes what is ignored
            command.deletes(path, "Removes the work tree", recursive=True, is_a_worktree=True)
            if found.has("-f --force") and not (
                command.report.machine and command.workspace.holds(command.resolve(path)[0])
            ):
                _THROWS_AWAY(command)
        else:
            command.changes(path, "Removes the work tree")


def _init(command: Command) -> None:
    found = command.options("-b --initial-branch")
    command.refuse(found, "--template --separate-git-dir")
    command.move_to("".join(found.operands[:1]) or ".")
    command.does_here(Effect.COMMIT, "Starts a repository")


def _writes_output(command: Command) -> None:
    found = command.options("-o --output --output-directory --format --prefix")
    command.refuse(found, "--remote --exec")
    command.changes(found.value("-o --output --output-directory", "…"), "Writes")


def _gc(command: Command) -> None:
    (_FORGETS if command.options().has("--prune") else _commits("Tidies the repository"))(command)


def _runs_script(command: Command) -> None:
    command.call_script(" ".join(command.options(stop=True).operands))


def _symbolic_ref(command: Command) -> None:
    switches = len(command.options().operands) > 1
    command.report.branches += [(CURRENT_BRANCH, "")] * switches
    (_SWITCHES if switches else _inspects)(command)


def _stash(command: Command) -> None:
    if command.args[:1] and not command.args[0].startswith("-"):
        return not_known(command)
    command.does_here(Effect.COMMIT, "Stashes changes")


_CONFIGURES = does(Effect.OUTSIDE, "Changes git's configuration")
_FORGETS = does(Effect.DISCARD, "Removes what could still have been recovered")
_SUBCOMMANDS = subcommands(
    {
        "status|log|diff|show|blame|annotate|grep": _inspects,
        "shortlog|describe|whatchanged|range-diff|cherry|version|help": _inspects,
        "rev-parse|rev-list|merge-base|name-rev|show-ref": _inspects,
        "show-branch|for-each-ref|count-objects|var|fsck|verify-pack": _inspects,
        "ls-files|ls-tree|cat-file|diff-tree": _inspects,
        "diff-files|diff-index|merge-tree|patch-id|interpret-trailers": _inspects,
        "check-ignore|check-attr|check-ref-format|verify-commit": _inspects,
        "verify-tag|reflog|remote|submodule|notes|check-mailmap|stripspace|show-index": _inspects,
        "rerere status|diff|remaining": _inspects,
        "bundle verify|list-heads": _inspects,
        "lfs track|untrack": lambda command: command.rewrites(".gitattributes"),
        "subtree split": _commits("Makes commits of a folder's history"),
        "stash|worktree|notes|sparse-checkout list": _inspects,
        "stash|notes|remote|reflog show": _inspects,
        "remote get-url": _inspects,
        "submodule status|summary": _inspects,
        "lfs ls-files|status|env|version": _inspects,
        "add|stage": _add,
        "update-index|hash-object|write-tree|commit-tree|mktree": _commits("Stages changes"),
        "commit": _commit,
        "merge|cherry-pick|revert|am": _commits("Brings commits into the local branch"),
        "rebase": _rebase,
        "bisect": _commits("Searches the history for a commit"),
        "bisect run": lambda command: command.call(command.args),
        "stash": _stash,
        "stash push|save|pop|apply|branch|create|store": _commits("Stashes changes or takes them back"),
        "stash drop|clear": git_discards.drop_stash,
        "notes add|append|edit|copy|remove|merge|prune": _commits("Changes a commit's notes"),
        "checkout|switch": git_discards.checkout,
        "symbolic-ref": _symbolic_ref,
        "restore": git_discards.restore,
        "reset": git_discards.reset,
        "clean": _clean,
        "branch": _branch,
        "tag": _tag,
        "rm|mv": _moves_files,
        "apply": _apply,
        "init": _init,
        "archive|format-patch": _writes_output,
        "gc|repack|pack-refs": _gc,
        "prune|update-ref": _FORGETS,
        "reflog expire|delete|drop": _FORGETS,
        "checkout-index|read-tree": when("-u -f --force", _THROWS_AWAY, _commits("Stages changes")),
        "worktree add|remove|move": _worktree,
        "worktree prune|lock|unlock|repair": _commits("Tidies the list of work trees"),
        "fetch|pull|clone|ls-remote": fetch,
        "lfs pull|fetch": fetch,
        "remote update|prune": fetch,
        "submodule update|init|sync": lambda command: (
            _THROWS_AWAY if command.options().has("-f --force") else fetch
        )(command),
        "submodule add": does(Effect.INSTALL, "Adds a submodule"),
        "submodule deinit": _THROWS_AWAY,
        "submodule foreach": _runs_script,
        "submodule set-url|set-branch|absorbgitdirs": _CONFIGURES,
        "push": push,
        "lfs|subtree push": does(Effect.PUBLISH, "Pushes to a remote"),
        "send-email": does(Effect.PUBLISH, "Sends patches by mail"),
        "config": _config,
        "remote add|remove|rm|rename|set-url|set-head|set-branches": _CONFIGURES,
        "filter-branch|filter-repo": does(Effect.DESTROY, "Rewrites the repository's whole history"),
        "credential|credential-store|credential-osxkeychain": shows_secrets,
    },
    flags="-v -q --verbose --quiet --recursive",
)

PROGRAMS: Table = {"git": _git}
