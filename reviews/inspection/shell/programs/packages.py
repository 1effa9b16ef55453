"""Package managers."""

import re

from reviews.inspection import unknowns
from reviews.inspection.definitions import RUNNERS
from reviews.inspection.effects import Effect
from reviews.inspection.shell.command import Command, Row
from reviews.inspection.shell.programs import defined
from reviews.inspection.shell.programs.project import (
    BUILDS,
    CHECKS,
    TESTS,
    check_paths,
    is_the_projects,
    run_code,
    run_file,
    run_task,
    tool,
)
from reviews.inspection.shell.programs.rows import (
    Table,
    does,
    fetches,
    looks,
    not_known,
    sets_up_the_shell,
    shows_secrets,
    subcommands,
    when,
)

PUBLISHES = does(Effect.PUBLISH, "Changes what a registry offers")
INSTALLS_FOR_ALL = does(Effect.OUTSIDE, "Installs or removes programs beyond the workspace")
CONFIGURES = does(Effect.OUTSIDE, "Changes its settings beyond the workspace")
_UNPUBLISHES = does(Effect.DESTROY, "Takes a published package away")
_FROM_AN_ADDRESS = re.compile(r"://|^git[@+]|^(?:github|gitlab|bitbucket):")
_OTHER_SOURCES = (
    "-i -f --index-url --extra-index-url --find-links --registry --index --default-index --source --git"
)
_BEYOND = "-g --global --user --system --break-system-packages --location"
_VERSION = re.compile(r"(?<=.)[@=<>~!\[].*")
_PROGRAM_OF = {
    "@biomejs/biome": "biome",
    "@playwright/test": "playwright",
    "@angular/cli": "ng",
    "typescript": "tsc",
}
_NODE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_PLACES = "-t --target --prefix --root --modules-folder"


def installs(valued: str = "", *, beyond: str = _BEYOND, sources: str = "--registry --source --git") -> Row:
    """With names it adds packages, and with none it installs what the project lists."""

    def row(command: Command) -> None:
        found = command.options(f"{valued} {sources} {_PLACES}")
        command.refuse(found, sources)
        given = found.operands + found.values("-e --editable")
        names = [word for word in given if not word.startswith((".", "/", "~"))]
        check_paths(command, [word for word in given if word not in names] + found.values("-r --requirement"))
        for folder in found.values(_PLACES):
            command.changes(folder, "Installs into")
        if found.has(beyond):
            INSTALLS_FOR_ALL(command)
        elif any(
            _FROM_AN_ADDRESS.search(word) or unknowns.can_be_anything(word)
            for word in names + found.values("-r")
        ):
            command.does(Effect.UNKNOWN, "Installs code that no registry lists ({})", " ".join(command.args))
        elif names:
            command.report.acts |= {("install", _VERSION.sub("", name).lower()) for name in names}
            command.does_here(Effect.INSTALL, "Installs {}", " ".join(names))
        else:
            if command.program in _NODE_MANAGERS and not found.has("--ignore-scripts"):
                defined.task(command, "npm", "install", ignoring=Effect.OUTSIDE)  # most set up git's hooks
            command.runs("Installs the project's dependencies ({})")

    return row


def _changes_packages(text: str) -> Row:
    def row(command: Command) -> None:
        names = " ".join(command.options().operands) or "the project's packages"
        if command.options().has(_BEYOND):
            INSTALLS_FOR_ALL(command)
        else:
            command.does_here(Effect.INSTALL, text, names)

    return row


UPDATES, REMOVES = _changes_packages("Updates {}"), _changes_packages("Removes {}")


def _run_script(command: Command) -> None:
    found = command.options("--script-shell")
    command.refuse(found, "--script-shell")
    if not found.operands:
        return looks(command)
    name = found.operands[0]
    command.operation = f"{command.program} run {name}"
    if name.endswith((".ts", ".js", ".mjs", ".tsx")):
        return run_file(command, name, found.operands[1:], "JavaScript")
    _run_named(command, name, command.args[command.args.index(name) + 1 :])


def _run_named(command: Command, name: str, arguments: list[str]) -> None:
    runner = "npm" if command.program in _NODE_MANAGERS else command.program
    is_elsewhere = command.options().has("-w --workspace --workspaces --filter -F -r --recursive")
    passed = arguments[arguments.index("--") + 1 :] if "--" in arguments else arguments
    passed = [word for word in passed if "--" in arguments or command.program != "npm" or word[:1] != "-"]
    reading = defined.task(command, runner, name, passed) if runner in RUNNERS and not is_elsewhere else None
    run_task(command, name, arguments, reading=reading)


def _own_script(row: Row) -> Row:
    """`npm test` and its like: the project's script of that name."""

    def run(command: Command) -> None:
        name = command.operation.split()[-1]
        if command.operation != "bun test":
            passed = command.options().after_dashes or []
            reading = defined.task(command, "npm", "test" if name == "t" else name, passed)
            command.report.tally.runs_unread_code |= not (reading and reading.is_whole)
        row(command)

    return run


def _script_or_program(command: Command) -> None:
    """`pnpm x` runs the script of that name or, without one, the program."""
    words = command.options(stop=True).operands
    if command.shell.knows(words[0]) and words[0] not in ("test", "watch", "install", "env", "migrate"):
        defined.task(command, "npm", words[0], words[1:])
        command.call(words)
    else:
        _run_script(command)


def executes(valued: str = "", flags: str = "", *, downloads: bool = False) -> Row:
    """Runs a program in the project's environment. One that `downloads` fetches it first if need be."""

    def row(command: Command) -> None:
        found = command.strict_options(flags, f"{valued} -c --call", stop=True)
        for code in found.values("-c --call"):
            command.call_script(code)
        for name in found.values("-p --package --with --from"):
            command.does(
                Effect.UNKNOWN if _FROM_AN_ADDRESS.search(name) else Effect.INSTALL, "Downloads {}", name
            )
        first, *rest = found.operands or [""]
        name = re.sub(r"(?<=.)(?:@|==)[\w.^~-]+$", "", first)
        name = _PROGRAM_OF.get(name, name)
        if "://" in first:
            command.readable(unknowns.DOWNLOAD)
        elif first.endswith(".py"):
            command.call(["python", first, *rest])
        elif not downloads or command.shell.knows(name) or found.has("--no --no-install"):
            command.call([name, *rest] if first else [], among_dependencies=True)
        elif first == name and is_the_projects(command, name, among_dependencies=True):
            run_task(command, name, rest, what="program")
        elif first:
            command.operation, command.args = f"{command.operation} {first}", rest
            not_known(command)

    return row


def _in_workspace(command: Command) -> None:
    command.call([command.program, *command.options(stop=True).operands[1:]])


def _shows_settings(command: Command) -> None:
    (shows_secrets if re.search(r"(?i)auth|token|pass", " ".join(command.args)) else looks)(command)


_NPX = executes("-p --package", "-y -q --yes --no --no-install --quiet --silent --bun", downloads=True)
_NODE_PACKAGES = {
    "install|i|ci|add|clean-install": installs("--omit --include --tag"),
    "update|up|upgrade|dedupe": UPDATES,
    "uninstall|remove|rm|un|prune": REMOVES,
    "audit fix": UPDATES,
    "audit|outdated|view|info|show|search|ping|whoami": fetches,
    "ls|list|why|explain|root|prefix|bin|fund|help|licenses|query|doctor": looks,
    "pkg get": looks,
    "pkg set|delete": lambda command: command.rewrites("package.json"),
    "config get|list|ls": _shows_settings,
    "config set|delete|edit": CONFIGURES,
    "cache|store verify|ls|dir|path|status": looks,
    "cache|store clean|prune|rm": INSTALLS_FOR_ALL,
    "test|t": _own_script(TESTS),
    "start|stop|restart|pack|rebuild|version": _own_script(
        tool("Runs the project's own scripts", runs_code=True)
    ),
    "init": lambda command: (not_known if command.options().operands else BUILDS)(command),
    "run|run-script": _run_script,
    "exec|x|dlx": _NPX,
    "workspace": _in_workspace,
    "publish|deprecate|dist-tag|owner|access|deploy": PUBLISHES,
    "dist-tag|owner|access ls|list|ls-packages|ls-collaborators|get": fetches,
    "workspaces list|info": looks,
    "get": _shows_settings,
    "npm publish": PUBLISHES,
    "unpublish": _UNPUBLISHES,
    "link|unlink|global|setup|self-update": INSTALLS_FOR_ALL,
    "login|logout|adduser|token": shows_secrets,
    "create|workspaces|patch|set|config|cache|store|env|node": not_known,
}
_NODE_OPTIONS = {
    "valued": "-w --workspace --filter -F --loglevel",
    "flags": "-s -r -g --silent --recursive --workspaces --if-present --parallel --global --frozen-lockfile "
    "--no-audit --no-fund --offline --stream --bun --watch --hot",
    "folder": "-C --prefix --dir --cwd",
}
_YARN = subcommands(_NODE_PACKAGES, **_NODE_OPTIONS, bare=installs(), other=_script_or_program)


def _bun(command: Command) -> None:
    if command.args[:1] in (["-e"], ["--eval"], ["-p"], ["--print"]):
        return run_code(command, "JavaScript", "".join(command.args[1:2]))
    _YARN(command)


_PIP_INSTALL = installs(
    "-r -e -c -p -C --requirement --editable --constraint --python --group", sources=_OTHER_SOURCES
)
_PIP = {
    "install|sync": _PIP_INSTALL,
    "uninstall": REMOVES,
    "list|show|freeze|check|tree|debug|inspect|help": looks,
    "cache dir|info|list": looks,
    "download|index|search": fetches,
    "wheel|compile": BUILDS,
    "config set|unset": CONFIGURES,
}
_PYTHON_RUN = executes(
    "-p --python --with --from --extra --group --package --env-file --only-group --no-group",
    "-q -m --quiet --frozen --locked --no-sync --all-extras --all-groups --dev --no-dev --no-project "
    "--isolated --active --all-packages --no-cache --offline --exact --no-progress --script",
)
_UVX = executes("--with --from --python --spec", "-q --quiet", downloads=True)


def _python_run(command: Command) -> None:
    name = "".join(command.args[:1])
    if (
        command.program in ("hatch", "pdm", "pixi", "rye", "pipenv")
        and name[:1].isalpha()
        and not command.shell.knows(name)
    ):
        return _run_script(command)  # these run the project's named scripts too
    if command.args[:1] == ["-m"]:
        command.args.insert(0, "python")
    _PYTHON_RUN(command)


_PYTHON_PROJECT = subcommands(
    {
        "install|sync|add": installs(
            "-E -G -p --extra --extras --group --with --without --only --python --package"
        ),
        "lock|update|upgrade": UPDATES,
        "remove|uninstall": REMOVES,
        "run": _python_run,
        "show|tree|list|graph|check|version|info|help|export|about": looks,
        "env|python|tool|cache info|list|find|dir|show": looks,
        "build|venv|init|new|fmt|format|lint": BUILDS,
        "self version": looks,
        "test": TESTS,
        "publish": PUBLISHES,
        "tool run": _UVX,
        "tool|python|self|cache install|uninstall|upgrade|update|add|clean|prune": INSTALLS_FOR_ALL,
        **{f"pip {name}": row for name, row in _PIP.items()},
    },
    flags="-q -v -n --quiet --verbose --no-cache --offline --no-interaction",
    folder="-C --directory --project",
)
_FOR_THE_MACHINE = does(Effect.SYSTEM, "Changes the machine's packages or services")

PROGRAMS: Table = {
    "npm": subcommands(_NODE_PACKAGES, **_NODE_OPTIONS),  # type: ignore[arg-type]
    "pnpm|yarn": _YARN,
    "bun": _bun,
    "npx|bunx|pnpx": _NPX,
    "pip": subcommands(_PIP, flags="-q -v --quiet --no-cache-dir --disable-pip-version-check"),
    "uv|poetry|pdm|pipenv|hatch|rye|pixi": _PYTHON_PROJECT,
    "uvx": _UVX,
    "pipx": subcommands({"run": _UVX, "list": looks, "install|uninstall|upgrade|inject": INSTALLS_FOR_ALL}),
    "twine|flit": subcommands({"check|build": CHECKS, "upload|publish": PUBLISHES}),
    "conda|mamba|micromamba": subcommands(
        {
            "list|info|activate|deactivate": looks,
            "shell|shell.bash|shell.zsh hook": sets_up_the_shell,
            "env list|export": looks,
            "search": fetches,
            "run": executes("-n --name", "--no-capture-output --live-stream"),
            "install|create|remove|update|uninstall|env|clean": INSTALLS_FOR_ALL,
        }
    ),
    "bundle|bundler": subcommands(
        {
            "install|add": installs("-j --jobs --path --without --group --version"),
            "update|lock": UPDATES,
            "remove": REMOVES,
            "exec": executes(),
            "list|show|info|check|platform|version": looks,
            "outdated|audit": fetches,
        },
        bare=installs(),
    ),
    "pod": subcommands({"install": installs(), "update": UPDATES, "outdated|search": fetches}),
    "gem": subcommands(
        {
            "list|info|which|contents|env": looks,
            "search": fetches,
            "build": BUILDS,
            "install|uninstall|update|cleanup": INSTALLS_FOR_ALL,
            "push": PUBLISHES,
            "yank": _UNPUBLISHES,
        }
    ),
    "composer": subcommands(
        {
            "install|require": installs(),
            "update": UPDATES,
            "remove": REMOVES,
            "show|validate|why|licenses|check-platform-reqs": looks,
            "outdated|audit|search": fetches,
            "dump-autoload|dumpautoload": BUILDS,
            "run|run-script": _run_script,
            "exec": executes(),
            "global|self-update": INSTALLS_FOR_ALL,
            "config|create-project": not_known,
        },
        folder="-d --working-dir",
        other=_run_script,
    ),
    "apt|apt-get|apt-cache|dnf|yum|apk|zypper|snap|brew|port": subcommands(
        {
            "list|show|info|search|policy|depends|deps|outdated|leaves|doctor|config": looks,
            "services list": looks,
            "shellenv": sets_up_the_shell,
            "install|add|remove|del|purge": _FOR_THE_MACHINE,
            "uninstall|reinstall|update|upgrade|dist-upgrade|autoremove": _FOR_THE_MACHINE,
            "services|link|unlink|tap|cleanup|clean": _FOR_THE_MACHINE,
        },
        flags="-y -q --yes --quiet --no-cache --no-install-recommends",
    ),
    "dpkg-query": looks,
    "dpkg|rpm|pacman": when("-l -L -s -q -Q --list --status --print-architecture", looks, _FOR_THE_MACHINE),
}
