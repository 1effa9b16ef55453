"""What programs do. Each family has a table in a file of its own; `rows` says how to write one."""

import posixpath
import re
from collections.abc import Mapping

from reviews.inspection import names, paths, unknowns
from reviews.inspection.effects import Effect
from reviews.inspection.shell import targets
from reviews.inspection.shell.command import Command
from reviews.inspection.shell.environment import INSTALLED_PROGRAMS
from reviews.inspection.shell.options import named
from reviews.inspection.shell.programs import (
    archives,
    builtins,
    checkers,
    cloud,
    containers,
    databases,
    files,
    finding,
    forges,
    git,
    interpreters,
    media,
    mobile,
    network,
    packages,
    sessions,
    system,
    tasks,
    text,
    toolchains,
    windows,
    wrappers,
)
from reviews.inspection.shell.programs.project import is_the_projects, run_file, run_task
from reviews.inspection.shell.programs.rows import does, looks, not_known, spelt_out

_FAMILIES = (
    *(builtins, files, finding, archives, text, media, git, forges, network, sessions, system, windows),
    *(interpreters, packages, toolchains, checkers, tasks, wrappers, containers, cloud, databases, mobile),
)
ROWS = {name: row for family in _FAMILIES for (name,), row in spelt_out(family.PROGRAMS).items()}

_VERSIONED = re.compile(
    r"(python|pypy|pip|ruby|php|gcc|g\+\+|clang|mkfs)(?:-?[\d.]+|\.\w+)|(.+)\.(?i:exe|cmd|bat)"
)
_DEPENDENCY_PROGRAMS = re.compile(r".*/(?:node_modules/\.bin|vendor/bin|[.\w-]*env\w*/(?:bin|Scripts))")
# A project keeps its own copy of these, which takes the same words as the installed one.
_LAUNCHERS = {"gradlew": "gradlew", "mvnw": "mvnw", "manage.py": "django-admin", "artisan": "artisan"}
_LAUNCHERS |= {name: name for name in ("rails", "rake", "bundle", "rspec", "rubocop")} | {
    "console": "symfony-console"
}
_OPTION = re.compile(r"--?[^-=\s][^=\s]{0,63}")
_WITH_SUBCOMMANDS = named(
    "git gh glab docker podman kubectl cargo helm gcloud az npm pip uv poetry go dotnet terraform brew "
    "rustup deno fly flyctl vercel wrangler supabase stripe prisma playwright bd jj"
)
_ASKS_FOR_HELP = ("--version", "--help", "-version")


class Programs:
    """The tables, with what an admin has said of programs of their own in front."""

    def __init__(self, declared: Mapping[tuple[str, ...], Effect]) -> None:
        self._declared = sorted(declared.items(), key=lambda pair: -len(pair[0]))

    def knows(self, name: str) -> bool:
        return name in ROWS or any(words[0] == name for words, _ in self._declared)

    def run(self, command: Command) -> None:
        path = command.program
        if command.workspace.is_windows or paths.is_absolute(path):
            path = path.replace("\\", "/")
        if not unknowns.is_known(posixpath.basename(path)) or (path != "[" and re.search(r"[*?[]", path)):
            command.readable(path.replace(unknowns.NAME, unknowns.OUTPUT) + unknowns.OUTPUT)
            return
        name = posixpath.basename(path) or path
        if versioned := _VERSIONED.fullmatch(name):
            name = versioned[1] or versioned[2].lower()
        command.program = command.operation = name
        command.report.names |= {path, name}
        command.report.commands.append((name, *command.args))
        command.option_names = tuple(
            dict.fromkeys(found[0] for word in command.args if (found := _OPTION.match(word)))
        )
        command.points_at = targets.KIND_OF.get(name, "")
        is_written = "/" in path and command.content_of(path) is not None
        if not is_written and self._run_declared(command):
            return
        if "/" in path and (is_written or not self._is_installed(command, path)):
            run_file(command, path, command.args)
        elif name in _LAUNCHERS and "/" in path:
            command.runs("Runs the project's script {}", path)
            ROWS[_LAUNCHERS[name]](command)
        elif name not in ROWS:
            if not command.is_function:
                _not_in_the_tables(command, by_path="/" in path and command.is_at_home(path))
        elif _only_asks_for_help(command):
            looks(command)
        else:
            ROWS[name](command)

    def _run_declared(self, command: Command) -> bool:
        said = (command.program, *command.args)
        for words, effect in self._declared:
            if said[: len(words)] == words:
                command.operation, command.args = " ".join(words), command.args[len(words) - 1 :]
                does(effect, f"Does what an admin declared as “{effect}”")(command)
                return True
        return False

    def _is_installed(self, command: Command, path: str) -> bool:
        """Whether the path is only a longer way to name a program of the tables."""
        folders = [posixpath.dirname(whole) for whole in command.resolve(path)]
        if all(map(INSTALLED_PROGRAMS.fullmatch, folders)):
            return True
        is_ours = not command.workspace.root or all(map(command.workspace.holds, folders))
        return is_ours and (
            command.program in _LAUNCHERS or all(map(_DEPENDENCY_PROGRAMS.fullmatch, folders))
        )


def _not_in_the_tables(command: Command, *, by_path: bool) -> None:
    name = command.program
    is_plain = all(re.fullmatch(r"[a-z][\w-]*", word) for word in command.args[:-1])
    if (
        command.args[-1:] in (["--help"], ["--version"])
        and is_plain
        and not names.sounding_grave([name, *command.args])
    ):
        looks(command)
    elif by_path or is_the_projects(command, name, among_dependencies=command.among_dependencies):
        run_task(command, name, command.args, what="program")
    else:
        not_known(command)


def _only_asks_for_help(command: Command) -> bool:
    """Not for the shell's own commands or the file tools, of which BSD's take `--help` for a name."""
    *before, last = command.args or [""]
    if before:
        are_subcommands = len(before) < 4 and all(re.fullmatch("[a-z][a-z-]*", word) for word in before)
        hands_it_on = {"run", "exec", "x", "dlx", "tool"}.intersection(before[:-1])
        return (
            command.program in _WITH_SUBCOMMANDS and last == "--help" and are_subcommands and not hands_it_on
        )
    is_short = last in ("-V", "-v") and command.program in named("python node npm ruby php pnpm yarn bun")
    return is_short or (last in _ASKS_FOR_HELP and command.program not in ("echo", "printf", "xargs"))
