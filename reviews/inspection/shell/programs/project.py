"""Running the project's own code: scripts, tasks, tests and builds."""

import posixpath
import re

from reviews.inspection import paths, python, unknowns
from reviews.inspection.effects import Effect
from reviews.inspection.shell.command import Command, Row
from reviews.text.masking.names import words_of

BUILT = f"{unknowns.OUTPUT}built"  # as a file's content: the line compiled it from the project's code

_DESTROYS = {"destroy", "teardown", "nuke", "wipe", "drop", "dropdb", "resetdb", "flushall"}
_DESTROYS_DATA = {"reset", "fresh", "purge", "truncate", "flush", "delete", "clear", "refresh", "recreate"}
_DATA = {"db", "database", "migrate", "schema", "prisma", "ecto", "flyway", "data", "tables"}
_PUBLISHES = {"deploy", "deployment", "redeploy", "publish", "push", "upload", "ship", "promote", "rollout"}
_PUBLISHES |= {
    "provision",
    "apply",
    "rollback",
    "send",
    "submit",
    "unpublish",
    "restore",
    "backfill",
    "cutover",
}
_PUBLISHES |= {"jib", "distribute"}
# These also name a kind of build or of test, as in `build:prod` and `test-migrate`.
_PUBLISHES_UNLESS_CHECKED = {"release", "prod", "production", "staging", "live", "migrate", "seed"}
_CHECKS = {
    "build",
    "test",
    "tests",
    "lint",
    "check",
    "compile",
    "bundle",
    "assemble",
    "typecheck",
    "verify",
    "bench",
}
_OTHER_NAMES = {"flyway:clean": "drop", "flywayClean": "drop", "liquibase:update": "migrate"}
_SHEBANG = re.compile(r"#!\s*(?:\S*/env\s+(?:-S\s+)?)?(?:\S*/)?([a-z]+)")
_OUTPUT_OPTIONS = (
    "-o",
    "--output",
    "--out",
    "--outfile",
    "--out-dir",
    "--outDir",
    "--outdir",
    "--target-dir",
)


def weight_of_name(name: str) -> Effect | None:
    """What a task or script of this name is likely to do, if more than build or test."""
    words = words_of(_OTHER_NAMES.get(name, name))
    if _DESTROYS.intersection(words) or (_DESTROYS_DATA.intersection(words) and _DATA.intersection(words)):
        return Effect.DESTROY
    only_checks = bool(words) and words[0] in _CHECKS and "and" not in words
    if _PUBLISHES.intersection(words) or (_PUBLISHES_UNLESS_CHECKED.intersection(words) and not only_checks):
        return Effect.PUBLISH
    return None


def run_task(command: Command, name: str, arguments: list[str] | None = None, *, what: str = "task") -> None:
    """The project defines what it does, so its name and its arguments are all there is to go by."""
    own_name, arguments = posixpath.basename(name), arguments or []
    is_test = own_name.startswith("test") or "test" in words_of(own_name)[-2:]
    named = [word for word in arguments[:8] if re.fullmatch(r"(?:--)?(?:\w+=)?[\w:-]+", word) and not is_test]
    weights = [weight_of_name(own_name)] if what == "task" or not is_test else []
    weights += [weight_of_name(f"{own_name} {word}") for word in named]
    target = " ".join([name, *arguments])
    if unknowns.can_be_anything(name):
        command.cannot_read(f"Runs a {what} whose name is not known until it runs")
    elif Effect.DESTROY in weights:
        command.does(Effect.DESTROY, f"Runs the {what} {{}}, which by its name destroys something", target)
    elif Effect.PUBLISH in weights:
        command.does(
            Effect.PUBLISH, f"Runs the {what} {{}}, which by its name changes what others see", target
        )
    elif command.program in ("make", "gmake", "just", "ninja") and {"install", "uninstall"} & set(
        words_of(name)[:1]
    ):
        command.does(
            Effect.OUTSIDE, "Runs the task {}, which by its name writes beyond the workspace", target
        )
    else:
        command.runs(f"Runs the project's {what} {{}}", name)
    check_paths(command, arguments)


def check_paths(command: Command, arguments: list[str]) -> None:
    """A tool that is harmless on the project's files may not be on others, and may load code from there."""
    for before, word in zip(["", *arguments], arguments, strict=False):
        option, _, value = word.partition("=") if word.startswith("-") else (before, "", word)
        if value and option in _OUTPUT_OPTIONS:
            command.writes(value, content=BUILT)
        elif value.startswith((unknowns.VARIABLE, unknowns.DOWNLOAD)) and not option.startswith("-"):
            command.does(Effect.UNKNOWN, f"Gives {command.sort} a value that is not known", definite=False)
        elif value.startswith(("/", "~")) or ".." in value.split("/"):
            wholes = command.resolve(value)
            if (
                command.workspace.root
                and not command.is_at_home(value)
                and not paths.is_harmless_device(wholes[0])
            ):
                shown = command.workspace.shown(wholes[0])
                command.does(Effect.UNKNOWN, f"Points {command.sort} at {{}}, beyond the workspace", shown)
        elif paths.governs(value) and command.options().has("-w --write --fix -i --in-place"):
            command.changes(value, "Changes")


def tool(text: str, *, refused: str = "") -> Row:
    """A test runner, compiler, linter or formatter. The `refused` options make it run other programs."""

    def row(command: Command) -> None:
        for name, _ in command.options(clusters=False).given:
            if name in refused.split():
                command.unknown_option(name)
        command.runs(f"{text} ({{}})")
        check_paths(command, command.args)

    return row


TESTS, BUILDS = tool("Runs the project's tests"), tool("Runs the project's build tools")
CHECKS, FORMATS = tool("Checks the project's code"), tool("Runs a formatter on the project's code")


def run_code(command: Command, language: str, code: str, arguments: list[str] | None = None) -> None:
    """Code that the line itself holds."""
    if language in ("sh", "bash", "zsh", "dash", "ksh"):
        command.call_script(code, arguments)
    elif language == "python":
        python.read(command, code)
    else:
        command.readable(code)
        command.cannot_read(f"Runs {language} code that is not read")


def run_file(command: Command, path: str, arguments: list[str], language: str = "") -> None:
    """A script: read if the line wrote it, and otherwise judged by where it lies and what it is called."""
    content, wholes = command.content_of(path), command.resolve(path)
    command.report.names.add(path)
    if content == BUILT:
        command.folders = (command.workspace.root,) if command.is_at_home() else command.folders
        run_task(command, path, arguments, what="program")
    elif content is not None:
        shebang = _SHEBANG.match(content)
        run_code(command, language or (shebang[1] if shebang else "sh"), content, arguments)
    elif any(map(unknowns.can_be_anything, wholes)):
        command.cannot_read("Runs a file whose path is not known until it runs")
    elif not command.workspace.root or all(map(command.workspace.holds, wholes)):
        if (
            command.workspace.root
            and not all(map(command.workspace.holds, command.folders))
            and command.is_at_home()
        ):
            command.folders = (command.workspace.root,)  # the project's code, tried in a temporary folder
        run_task(command, command.workspace.shown(wholes[0]), arguments, what="script")
    else:
        command.report.hides_commands = True
        target = " ".join([command.workspace.shown(wholes[0]), *arguments])
        command.does(Effect.UNKNOWN, "Runs {}, which is not in the workspace", target)
