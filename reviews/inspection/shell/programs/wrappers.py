"""Version managers and environments, which set up a toolchain and then run a command in it."""

from reviews.inspection.shell.command import Command
from reviews.inspection.shell.programs.packages import INSTALLS_FOR_ALL
from reviews.inspection.shell.programs.project import BUILDS, run_task
from reviews.inspection.shell.programs.rows import (
    Table,
    fetches,
    looks,
    not_known,
    runs_the_rest,
    sets_up_the_shell,
    subcommands,
)

_VERSIONS = {
    "show|list|ls|current|which|where|version|versions|use|prefix|root": looks,
    "toolchain|target|component list": looks,
    "env|init|shell": sets_up_the_shell,
    "install|uninstall|update|default|global": INSTALLS_FOR_ALL,
    "enable|prepare|toolchain|target|component": INSTALLS_FOR_ALL,
}


def _in_a_nix_shell(command: Command) -> None:
    at = next((at for at, word in enumerate(command.args) if word in ("-c", "--command", "--run")), None)
    before = command.args[:at]
    if at is None or any(":" in word or word.startswith(("--expr", "-E")) for word in before):
        return not_known(command)  # it opens a shell, or takes its definition from elsewhere
    command.runs("Enters the project's environment ({})")
    words = command.args[at + 1 :]
    command.call_script(" ".join(words)) if command.program == "nix-shell" else command.call(words)


def _nix_run(command: Command) -> None:
    """A program of the tables from nixpkgs, or one of the project's own flake."""
    first, *rest = [word for word in command.args if word != "--"] or [""]
    flake, _, name = first.partition("#")
    if command.args[1:2] not in ([], ["--"]) and any(word.startswith("-") for word in rest):
        not_known(command)  # before `--` they are nix's own options, which can replace what is run
    elif flake == "nixpkgs" and command.shell.knows(name):
        command.call([name, *rest])
    elif flake == "." and name:
        run_task(command, name, rest)
    else:
        not_known(command)


def _after_dashes(command: Command) -> None:
    words = command.options().after_dashes
    command.call(words) if words else not_known(command)


def _named_program(command: Command) -> None:
    command.call([command.operation.split()[-1], *command.args])


def _nvm_run(command: Command) -> None:
    command.call(["node", *command.options(stop=True).operands[1:]])


PROGRAMS: Table = {
    "pyenv|rbenv|nodenv|goenv|jenv|asdf": subcommands({**_VERSIONS, "exec": runs_the_rest()}),
    "fnm": subcommands({**_VERSIONS, "exec": runs_the_rest("--using")}),
    "nvm": subcommands({**_VERSIONS, "exec": runs_the_rest("", "--silent --lts", skip=1), "run": _nvm_run}),
    "volta": subcommands({**_VERSIONS, "run": runs_the_rest("--node --npm --yarn --pnpm")}),
    "rustup": subcommands({**_VERSIONS, "run": runs_the_rest(skip=1)}),
    "opam": subcommands({**_VERSIONS, "exec": _after_dashes}),
    "corepack": subcommands({**_VERSIONS, "npm|npx|pnpm|yarn": _named_program}),
    "nix": subcommands(
        {
            "develop|shell": _in_a_nix_shell,
            "build|fmt": BUILDS,
            "run": _nix_run,
            "flake check|show|metadata|update|lock": BUILDS,
            "search|path-info|log": fetches,
        }
    ),
    "nix-shell": _in_a_nix_shell,
    "devbox|devenv|flox|dotenvx": subcommands(
        {"run|shell|activate": _after_dashes, "shellenv": sets_up_the_shell}
    ),
    "taskset|chrt": runs_the_rest("", "-c -f -r -b -i", skip=1),
    "winpty|xcrun|env-cmd|gtime": runs_the_rest("-f --sdk"),
}
