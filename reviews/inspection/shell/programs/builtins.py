"""The shell's own commands, and programs that only wrap another."""

import posixpath
import re
from dataclasses import replace

from reviews.inspection import paths, unknowns
from reviews.inspection.effects import Effect
from reviews.inspection.shell.command import Command
from reviews.inspection.shell.environment import check_assignment
from reviews.inspection.shell.expanding import names_a_credential
from reviews.inspection.shell.programs.project import run_file
from reviews.inspection.shell.programs.rows import Table, does, nothing, prints_a_name, runs_the_rest, unless
from reviews.inspection.shell.word_syntax import without_c_escapes

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_MOST_ITEMS = 200


def _silent(command: Command) -> None:
    command.output = ""


def _cd(command: Command) -> None:
    state, operands = command.state, command.options().operands
    goes_back = command.program == "popd" or operands == ["-"]
    folders = state.previous_folders if goes_back else command.resolve(operands[0] if operands else "~")
    # Only one step back is remembered, so a second `popd` leads to an unknown folder.
    previous = (unknowns.VARIABLE,) if command.program == "popd" else state.folders
    command.state, command.output = replace(state.in_folders(folders), previous_folders=previous), ""


def _echo(command: Command) -> None:
    words = list(command.args)
    while words and re.fullmatch(r"-[neE]+" if command.program == "echo" else "-[rln-]+", words[0]):
        del words[0]
    command.output = without_c_escapes(" ".join(words)) + "\n"  # as `-e` and zsh do


def _printf(command: Command) -> None:
    found = command.options("-v", stop=True)
    pattern, *values = found.operands or [""]
    slots = re.findall(r"%[-\d.]*[a-zA-Z]", pattern)
    pieces = re.split(r"%[-\d.]*[a-zA-Z]", without_c_escapes(pattern))
    rounds = [values[at : at + len(slots)] for at in range(0, len(values), len(slots))] if slots else []
    filled = (
        a + b
        for each in rounds[:_MOST_ITEMS] or [[]]
        for a, b in zip(pieces, each + [""] * len(pieces), strict=False)
    )
    if len(rounds) > _MOST_ITEMS:
        command.report.give_up("It gives printf too many words to read")
    command.output = "".join(filled) + (unknowns.OUTPUT if "%b" in slots else "")
    for name in found.values("-v"):
        _set(command, name, command.output)


def _set(command: Command, name: str, value: str) -> None:
    check_assignment(command, name, value)
    command.state = command.state.setting({name: value})


def _read(command: Command) -> None:
    found = command.options(
        "-a -d -n -N -p -t -u -O -s" if command.program != "read" else "-a -d -n -N -p -t -u"
    )
    names, lines = found.operands + found.values("-a") or ["REPLY"], set(command.stdin.splitlines())
    unknown = unknowns.DOWNLOAD if unknowns.DOWNLOAD in command.stdin else unknowns.OUTPUT
    for name in names:
        _set(command, name, next(iter(lines)) if len(lines) == len(names) == 1 else unknown)
    command.output = ""


def _declare(command: Command) -> None:
    found, command.output = command.options(), ""
    command.refuse(found, "-n")
    if not found.operands and not command.assignments and not found.has("-f -F"):
        _shows_environment(command)
    for word in found.operands:
        if assignment := _ASSIGNMENT.fullmatch(word):
            _set(command, *assignment.groups())
        elif found.has("-p") and names_a_credential(word):
            command.does(Effect.SECRET, "Shows the credential in {}", f"${word}")
        elif unknowns.can_be_anything(word):
            command.cannot_read("Sets variables that are not known until it runs")
    if command.program == "export":
        names = {word.partition("=")[0] for word in found.operands}
        command.state = replace(command.state, exported=command.state.exported | names)


def _shows_environment(command: Command) -> None:
    command.does(Effect.SECRET, "Prints the environment, which can hold credentials", "the environment")


def _set_options(command: Command) -> None:
    found, command.output = command.options("-o", stop=True), ""
    if not command.args:
        _shows_environment(command)
    stops = found.has("-e") or "errexit" in found.values("-o") or command.state.stops_on_errors
    arguments = None if found.operands or found.after_dashes is not None else command.state.arguments
    command.state = replace(
        command.state, stops_on_errors=stops and "+e" not in command.args, arguments=arguments
    )


def _shift(command: Command) -> None:
    command.state, command.output = replace(command.state, arguments=None), ""


def _unset(command: Command) -> None:
    command.state, command.output = command.state.setting(dict.fromkeys(command.options().operands, "")), ""


def _eval(command: Command) -> None:
    code = command.readable(" ".join(command.args))
    command.state, command.output = command.shell.run_text(code, command.state, command.stdin, command.span)


def _trap(command: Command) -> None:
    for code in command.options().operands[:-1][:1]:
        command.shell.run_text(command.readable(code), command.state, "", command.span)
    command.output = ""


def _source(command: Command) -> None:
    path, *arguments = command.args or [""]
    if (content := command.content_of(path)) is not None:
        command.state, command.output = command.shell.run_text(
            command.readable(content), command.state, "", command.span
        )
    elif re.search(
        r"(?:^|/)(?:bin|Scripts)/activate$|/(?:\.?nvm/nvm|\.asdf/asdf|sdkman-init|profile\.d/conda)\.sh$|/\.cargo/env$",
        path,
    ):
        command.does(Effect.READ, "Sets up the toolchain with {}", path)
    elif command.report.definitions and paths.holds_credentials(path):
        command.report.tally.runs_unread_code = True  # the project's own code loads its settings
    else:
        command.reads(path)
        run_file(command, path, arguments, "sh")
        forgotten = dict.fromkeys(command.state.variables, unknowns.VARIABLE)
        command.state = command.state.setting(forgotten)


def _shell(command: Command) -> None:
    found = command.strict_options(
        "-c -e -u -x -v -l -i -s -n -f -E --login --norc --noprofile --posix", "-o -O", stop=True
    )
    first, *rest = found.operands or ["-"]
    if found.has("-n"):
        command.reads(first)
    elif found.has("-c"):
        command.call_script(first, rest[1:])
    elif first == "-" or found.has("-s"):
        code, command.stdin = command.stdin or unknowns.VARIABLE, ""
        command.call_script(code)
    else:
        run_file(command, first, rest, "sh")


def _env(command: Command) -> None:
    found = command.strict_options("-i -0 -v --ignore-environment --null", "-u --unset -C --chdir", stop=True)
    words, assignments = found.operands, {}
    while words and (assignment := _ASSIGNMENT.fullmatch(words[0])):
        assignments[assignment[1]], words = assignment[2], words[1:]
    for folder in found.values("-C --chdir"):
        command.move_to(folder)
    if not words:
        _shows_environment(command)
    command.call(words, assignments)


def _printenv(command: Command) -> None:
    names = command.options().operands
    if not names:
        _shows_environment(command)
    for name in names:
        if names_a_credential(name) or name.endswith("_URL") or not unknowns.is_known(name):
            command.does(Effect.SECRET, "Shows the credential in {}", f"${name}")


def _command(command: Command) -> None:
    found = command.options(stop=True)
    if found.has("-v -V"):
        nothing(command)
    elif found.operands[:1] in (["cd"], ["eval"], ["export"], ["source"], ["."], ["read"]):
        command.program, *command.args = found.operands  # these must act on this shell
        command.shell.run_command(command)
    else:
        command.call(found.operands)


def _xargs(command: Command) -> None:
    found = command.strict_options(
        "-0 -r -t -x -i -o --null --no-run-if-empty --verbose --replace",
        "-I -J -n -L -P -d -s -E -a --max-args --max-procs --max-lines --delimiter --arg-file",
        stop=True,
    )
    words, placeholder = (
        found.operands or ["echo"],
        found.value("-I -J", "{}" if found.has("-i --replace") else ""),
    )
    source = unknowns.OUTPUT if found.has("-a --arg-file") else command.stdin or unknowns.VARIABLE
    items = list(dict.fromkeys(source.splitlines() if placeholder else source.split()))
    if len(items) > _MOST_ITEMS:
        command.report.give_up("It gives xargs too many words to read")
    items = items[:_MOST_ITEMS] or [unknowns.OUTPUT]
    command.stdin = ""
    if not placeholder:
        command.call([*words, *items])
    for item in items if placeholder else ():
        command.call([word.replace(placeholder, item) for word in words])


def _watch(command: Command) -> None:
    found = command.strict_options("-d -t -b -e -g -c -x --differences --color", "-n --interval", stop=True)
    command.call_script(" ".join(found.operands))


def _flock(command: Command) -> None:
    found = command.strict_options("-n -x -s -u -o --nonblock", "-w -E --timeout", stop=True)
    lock, *words = found.operands or [""]
    if words:
        command.changes(lock, "Locks")
    if words[:1] == ["-c"]:
        command.call_script(" ".join(words[1:]))
    else:
        command.call(words)


def _with_privileges(command: Command) -> None:
    found = command.options("-u -g -p -C -D -h -R -T -U --user --group --prompt --chdir", stop=True)
    command.does(Effect.SYSTEM, "Uses an administrator's rights for {}", " ".join(command.args))
    words = [word for word in found.operands if not _ASSIGNMENT.fullmatch(word)][:1]
    command.call(
        found.operands[found.operands.index(words[0]) :] if words else ["sh"] if command.stdin else []
    )


def _su(command: Command) -> None:
    does(Effect.SYSTEM, "Acts as another user")(command)
    for code in command.options("-c --command").values("-c --command"):
        command.call_script(code)


def _dirname(command: Command) -> None:
    path = "".join(command.options().operands[:1])
    command.output = unknowns.OUTPUT if unknowns.can_be_anything(path) else posixpath.dirname(path) or "."


def _basename(command: Command) -> None:
    path, *suffix = command.options("-s").operands or [""]
    name = posixpath.basename(path.rstrip("/")).removesuffix("".join(suffix))
    command.output = name if unknowns.is_known(name) else unknowns.NAME


def _absolute(command: Command) -> None:
    wholes = command.resolve("".join(command.options().operands[:1]) or ".")
    command.output = wholes[0] if len(wholes) == 1 else unknowns.OUTPUT


PROGRAMS: Table = {
    ":|true|false|test|[|sleep|wait|exit": _silent,
    "return|break|continue|shopt|ulimit|umask|disown|clear|reset|setopt|unsetopt": _silent,
    "type|which|whereis|help|jobs|dirs|tput|getopts|let|expr|bc|yes|locale|tty|sync|times|cal": nothing,
    "man": unless("-P -H -C --pager --html --config-file", nothing),
    "seq|uuidgen|nproc|whoami|id|uname|arch|groups|logname|getconf": prints_a_name,
    "cd|pushd|popd": _cd,
    "echo": _echo,
    "print": unless("-z -s -S -v -P", _echo),
    "printf": _printf,
    "read|mapfile|readarray": _read,
    "export|declare|typeset|local|readonly": _declare,
    "set": _set_options,
    "shift": _shift,
    "unset": _unset,
    "eval": _eval,
    "trap": _trap,
    "source|.": _source,
    "sh|bash|zsh|dash|ksh": _shell,
    "env": _env,
    "printenv": _printenv,
    "command|builtin": _command,
    "xargs": _xargs,
    "watch": _watch,
    "flock": _flock,
    "sudo|doas|pkexec": _with_privileges,
    "su|runuser": _su,
    "dirname": _dirname,
    "basename": _basename,
    "pwd|realpath|readlink": _absolute,
    "exec": runs_the_rest("-a", "-c -l"),
    "nohup|setsid|busybox|unbuffer|chronic|noglob": runs_the_rest(),
    "time": runs_the_rest("-f --format", "-p -v -l --verbose"),
    "timeout|gtimeout": runs_the_rest(
        "-s -k --signal --kill-after", "-v --foreground --preserve-status", skip=1
    ),
    "nice|ionice": runs_the_rest("-n -c --adjustment", " ".join(f"-{digit}" for digit in range(10))),
    "stdbuf": runs_the_rest("-i -o -e"),
    "caffeinate": runs_the_rest("-t -w", "-d -i -m -s -u"),
    "valgrind": runs_the_rest("", "-q -s --tool --leak-check --error-exitcode --track-origins"),
    "xvfb-run": runs_the_rest("-s -n --server-args", "-a --auto-servernum"),
    "cross-env": _env,
}
