"""Programs that list, copy, move and remove files."""

import posixpath
import re

from reviews.inspection import files, paths, unknowns
from reviews.inspection.effects import Effect
from reviews.inspection.shell.command import Command, Row
from reviews.inspection.shell.programs.rows import Table, unless


def _lists(valued: str = "") -> Row:
    def row(command: Command) -> None:
        for path in command.options(valued).operands or ["."]:
            command.lists(path)

    return row


def _ls(command: Command) -> None:
    found = command.options("-I -w --ignore")
    for path in found.operands or ["."]:
        command.lists(path)
    # What a glob matches is printed with its folder, and what a folder holds is printed without.
    keeps = [path for path in found.operands if found.has("-d") or re.search(r"\*|\w\.\w+$", path)]
    names = keeps if keeps and keeps == found.operands else [*keeps, "*"]
    command.output = unknowns.OUTPUT if found.has("-l -R") else "\n".join(names)


def _remove(command: Command) -> None:
    found = command.options("-n -s" if command.program == "shred" else "")
    recursive = found.has("-r -R --recursive") or command.program in ("trash", "rimraf")
    command.operation += " -r" if recursive and command.program == "rm" else ""
    for path in filter(None, found.operands):
        if command.program == "rmdir":
            command.changes(path, "Removes the empty folder")
        else:
            command.deletes(path, recursive=recursive or any(map(unknowns.can_be_anything, found.operands)))
    command.output = ""


def _make_folders(command: Command) -> None:
    found = command.options("-m -o -g --mode")
    for path in found.operands:
        command.creates(path, is_new=not found.has("-p -d --parents"))
    command.output = ""


def _touch(command: Command) -> None:
    for path in command.options("-d -t -r --date --reference").operands:
        command.creates(path, "Creates or touches", is_new=not files.is_precious(path) and "." in path[1:])
    command.output = ""


def _truncate(command: Command) -> None:
    for path in command.options("-s -r --size --reference").operands:
        command.rewrites(path, "Cuts short")
    command.output = ""


def _source_and_target(command: Command, valued: str = "") -> tuple[list[str], str]:
    found = command.options(f"-t --target-directory -S --suffix {valued}")
    if found.has("-t --target-directory"):
        return found.operands, found.value("-t --target-directory")
    if len(found.operands) == 1 and unknowns.can_be_anything(found.operands[0]):
        return found.operands, found.operands[0]
    return found.operands[:-1], "".join(found.operands[-1:])


def put(command: Command, source: str, target: str, verb: str, *, is_new: bool = True) -> None:
    """The target may be a folder, in which the source keeps its name. `is_new` is false for a move."""
    content = command.content_of(source) or unknowns.OUTPUT
    within = posixpath.join(target, posixpath.basename(source.rstrip("/")))
    is_folder = target.endswith("/") or posixpath.basename(target) in (".", "..", "~")
    is_one_file = "." in posixpath.basename(source.rstrip("/")).strip(".") and not paths.is_glob(source)
    command.writes(within if is_folder else target, verb, content=content, is_new=is_new and is_one_file)
    for whole in command.resolve(within):
        command.saves(whole, deep=True, makes=True)
    if is_folder or paths.governs(target):
        return
    if (paths.governs(within) or files.is_precious(within)) and "." not in posixpath.basename(target).lstrip(
        "."
    ):
        command.rewrites(within, verb)
    if content != unknowns.OUTPUT:
        command.report.written[command.resolve(within)[0]] = content


def _copy(command: Command) -> None:
    sources, target = _source_and_target(command, "-m -o -g --mode --owner --group")
    found = command.options("-m -o -g")
    if command.program == "install" and found.has("-d"):
        return _make_folders(command)
    if command.program == "cp" and found.has("-s -l --symbolic-link --link"):
        return _link(command)
    for source in sources:
        command.reads(source, recursive=found.has("-r -R -a --recursive --archive"))
        if command.program == "cp" and found.has("-n --no-clobber") and files.is_precious(target):
            command.creates(target, "Copies to")
        else:
            put(command, source, target, "Copies to")
    command.output = ""


def _move(command: Command) -> None:
    sources, target = _source_and_target(command)
    for source in sources:
        if any(map(paths.holds_credentials, command.resolve(source))):
            command.reads(source)
        is_everything = (
            source.strip("./") == "*" and command.is_at_home(source) and command.is_at_home(target)
        )
        put(command, source, target, "Moves to", is_new=False)
        command.moves(source, target, may_be_vital=not is_everything)
    command.output = ""


def _link(command: Command) -> None:
    sources, name = _source_and_target(command)
    sources, name = (sources, name) if sources else ([name], ".")
    is_symbolic = command.options().has("-s --symbolic --symbolic-link")
    for source in sources:
        put(command, source, name, "Makes the link", is_new=False)
        leads_to = (
            posixpath.join(posixpath.dirname(name), source) if is_symbolic and source[:1] != "~" else source
        )
        [whole, *_] = command.resolve(leads_to)
        if command.workspace.root and (not command.is_at_home(leads_to) or paths.governs(leads_to)):
            shown = command.workspace.shown(whole)
            command.does(Effect.OUTSIDE, "Makes a link to {}, through which it can be changed later", shown)
        if paths.holds_credentials(whole):
            command.reads(leads_to)
        command.report.links[command.resolve(name)[0]] = whole


def _change_mode(command: Command) -> None:
    found = command.options("--reference")
    words = [word for word in command.args if word in found.operands or re.fullmatch(r"-[rwxXst]+", word)]
    mode, targets = ("", words) if found.has("--reference") else ("".join(words[:1]), words[1:])
    if command.program != "chmod" or re.search(r"[+=][rwx]*s|^[2-7]\d{3}$", mode):
        command.does(Effect.SYSTEM, "Changes who owns or may act as a file ({})", " ".join(command.args))
    for path in targets:
        command.changes(path, "Changes the permissions of", recursive=found.has("-R --recursive"))
    command.output = ""


def _make_temporary(command: Command) -> None:
    found = command.options("-p --suffix")
    is_in_temporary = not found.operands or found.has("-t --tmpdir")
    folder = found.value("-p", "/tmp" if is_in_temporary else "")
    template = re.sub("X{3,}", unknowns.NAME, "".join(found.operands[:1])) or f"tmp.{unknowns.NAME}"
    command.output = posixpath.join(folder, template)
    command.creates(command.output, is_new=True)


def _dd(command: Command) -> None:
    for name, _, path in (word.partition("=") for word in command.args):
        if name == "if":
            command.reads(path)
        elif name == "of":
            command.writes(path)


PROGRAMS: Table = {
    "ls|dir|eza|exa|lsd": _ls,
    "stat|du|dust|df|duf|wc|lsattr|mdls|zipinfo": unless(
        "--files0-from", _lists("-c -f -d -t -B --format --max-depth --exclude")
    ),
    "md5|md5sum|sha1sum|sha224sum|sha384sum|sha256sum|sha512sum|shasum|cksum|b2sum|cloc|tokei": _lists("-a"),
    "tree": unless("-o -R", _lists("-L -I -P")),
    "file": unless("-C --compile", _lists()),
    "rm|rmdir|unlink|shred|trash|rimraf": _remove,
    "mkdir|mkfifo": _make_folders,
    "touch": _touch,
    "truncate": _truncate,
    "cp|install|ditto": _copy,
    "mv": _move,
    "ln": _link,
    "chmod|chown|chgrp": _change_mode,
    "mktemp": _make_temporary,
    "dd": _dd,
}
