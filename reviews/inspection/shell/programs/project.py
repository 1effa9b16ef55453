"""Running the project's own code: scripts, tasks, tests and builds."""

import posixpath
import re
from dataclasses import replace
from itertools import takewhile

from reviews.inspection import javascript, names, paths, powershell, python, unknowns
from reviews.inspection.effects import Effect
from reviews.inspection.facts import Names
from reviews.inspection.shell import targets
from reviews.inspection.shell.command import Command, Row
from reviews.inspection.shell.options import named
from reviews.inspection.shell.programs import defined
from reviews.inspection.shell.programs.defined import Reading
from reviews.inspection.shell.programs.rows import not_known, teachable
from reviews.text.masking.names import words_of

BUILT = f"{unknowns.OUTPUT}built"  # as a file's content: the line compiled it from the project's code

_BY_NAME = {
    Effect.DESTROY: "destroys something",
    Effect.PUBLISH: "changes what others see",
    Effect.DISCARD: "removes or overwrites something",
}
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
_READERS = {"python": python.read, "JavaScript": javascript.read, "PowerShell": powershell.read}
_LANGUAGES = {".py": "python", ".sh": "sh", ".ps1": "PowerShell", "node": "JavaScript", "pwsh": "PowerShell"}
_LANGUAGES |= dict.fromkeys((".js", ".mjs", ".cjs", ".ts", "bun", "tsx"), "JavaScript")
_SHEBANG = re.compile(r"#!\s*(?:\S*/env\s+(?:-S\s+)?)?(?:\S*/)?([a-z]+)")
_OUTPUT_FOLDERS = "-d --out --out-dir --outDir --outdir --target-dir --site-dir --dest-dir --destination"
_OUTPUT_OPTIONS = named(f"-o --output --outfile {_OUTPUT_FOLDERS}") - {"-d"}
# The options of such tools are too many to list, but those that run a command or send something say so.
_DOES_MORE = re.compile(
    r"\b(?:cmd|command|exec|on (?:success|start|end)|(?:pre|post) (?:build|run)|full bin|shell esc\w*"
    r"|write ?18|publish|upload|shepherd|tunnel|network|cluster|broadcast|config set)\b"
)
_MANAGES_ITSELF = re.compile(
    r"(?:un)?install(?:[A-Z]\w+)?|(?:self-?)?up(?:grade|date)|plugin|login|push|publish"
)
_EMPTIES = re.compile(r"\b(?:clean|clear|empty|delete)\b")
_ONLY_USES_A_FILE = re.compile(r"(?i)env|ignore|exclude|cert|key|ssl|config")


def run_task(
    command: Command,
    name: str,
    arguments: list[str] | None = None,
    *,
    what: str = "task",
    reading: Reading | None = None,
) -> None:
    """Unless its definition was read whole, its name and its arguments are something to go by."""
    own_name, arguments = posixpath.basename(name), arguments or []
    is_known, digest = bool(reading and reading.is_whole), reading.digest if reading else ""
    weights = set() if is_known else names.weights_of(own_name, arguments, is_task=what == "task")
    target, installs = " ".join([name, *arguments]), words_of(name)[:1] in (["install"], ["uninstall"])
    command.report.tally.runs_unread_code |= not is_known
    command.report.acts.add(("run", name, *arguments))
    command.report.acts.add(("run", name))
    if unknowns.can_be_anything(name):
        command.cannot_read(f"Runs a {what} whose name is not known until it runs")
    elif effect := next((each for each in _BY_NAME if each in weights), None):
        command.does(
            effect, f"Runs the {what} {{}}, which by its name {_BY_NAME[effect]}", target, definition=digest
        )
    elif installs and not is_known and command.program in ("make", "gmake", "just", "ninja"):
        text = "Runs the task {}, which by its name writes beyond the workspace"
        command.does(Effect.OUTSIDE, text, target, definition=digest)
    else:
        command.runs(f"Runs the project's {what} {{}}", name, definition=digest)
    if not names.only_builds(own_name):
        is_test = bool({"test", "tests", "spec", "e2e"}.intersection(words_of(own_name)))
        targets.check_project_code(command, arguments, command.environment, is_test=is_test and not is_known)
    check_paths(command, arguments)


def is_the_projects(command: Command, name: str, *, among_dependencies: bool) -> bool:
    """Whether the machine finds a program of this name in the project."""
    if not all(map(command.workspace.holds, command.folders)) or not re.fullmatch(r"[\w@.+-]{1,100}", name):
        return False
    question = {
        "ask": "program",
        "name": name,
        "folder": command.folders[0],
        "dependencies": among_dependencies,
    }
    found = command.report.ask(Names, question)
    return bool(found and found.names)


def check_paths(command: Command, arguments: list[str]) -> None:
    """A tool that is harmless on the project's files may not be on others, and may load code from there."""
    for before, word in zip(["", *arguments], arguments, strict=False):
        option, _, value = word.partition("=") if word.startswith("-") else (before, "", word)
        if value and unknowns.is_known(value) and len(value) < 500 and value.strip("./"):
            command.touches(value)
        if value and option in _OUTPUT_OPTIONS:
            command.writes(value, content=BUILT)
        elif value.startswith((unknowns.VARIABLE, unknowns.DOWNLOAD)) and not option.startswith("-"):
            command.does(
                Effect.UNKNOWN, f"Gives {command.operation} a value that is not known", definite=False
            )
        elif value.startswith(("/", "~")) or ".." in value.split("/"):
            wholes = command.resolve(value)
            if (
                command.workspace.root
                and not command.is_at_home(value)
                and not paths.is_harmless_device(wholes[0])
            ):
                shown = command.workspace.shown(wholes[0])
                command.does(
                    Effect.UNKNOWN, f"Points {command.operation} at {{}}, beyond the workspace", shown
                )
        elif paths.governs(value) and command.options().has("-w --write --fix -i --in-place -U --update-all"):
            command.rewrites(value)


def tool(
    text: str, *, refused: str = "", runs_code: bool = False, is_test: bool = False, empties: bool = False
) -> Row:
    """A test runner, compiler, linter or formatter.

    The `refused` options make it run other programs. One that `empties` its output folder does so unasked.
    """

    def row(command: Command) -> None:
        found = command.options(_OUTPUT_FOLDERS, clusters=False)
        said = {name: " ".join(words_of(name)) for name, _ in found.given}
        if _MANAGES_ITSELF.fullmatch("".join(command.args[:1])):
            return not_known(command)
        for name, words in said.items():
            if name in named(refused) or (_DOES_MORE.search(words) and not words.startswith("no ")):
                command.unknown_option(name)
        command.runs(f"{text} ({{}})")
        for folder in (
            found.values(_OUTPUT_FOLDERS) if empties or _EMPTIES.search(" ".join(said.values())) else ()
        ):
            command.deletes(folder, "Empties", recursive=True)
        for before, word in zip(["", *command.args], command.args, strict=False):
            is_shown = not (word.startswith("-") or _ONLY_USES_A_FILE.search(before))
            if is_shown and len(word) < 500 and not paths.is_glob(word) and paths.holds_credentials(word):
                command.reads(word)  # it quotes the lines that it cannot parse
        if runs_code or is_test:
            targets.check_project_code(command, command.args, command.environment, is_test=is_test)
        check_paths(command, command.args)

    return row


TESTS, BUILDS = tool("Runs the project's tests", is_test=True), tool("Runs the project's build tools")
CHECKS, FORMATS = tool("Checks the project's code"), tool("Runs a formatter on the project's code")
SERVES = tool("Starts the project", runs_code=True)


def _given(command: Command, language: str, arguments: list[str] | None, script: str) -> None:
    """A reader finds `argv[1:]` in `command.args`. JavaScript's begins with its script, if it has one."""
    # A glob or an unknown word can be many words, so the places of those after it are not known.
    words = arguments or []
    single = list(takewhile(lambda word: unknowns.is_known(word) and not paths.is_glob(word), words))
    command.args = [script] * bool(script and language == "JavaScript") + words[: len(single) + 1]


def run_code(
    command: Command, language: str, code: str, arguments: list[str] | None = None, script: str = ""
) -> None:
    """Code that the line itself holds, perhaps in a `script` that it has written."""
    if language in _SHELLS:
        command.call_script(code, arguments)
    elif language in _READERS:
        _given(command, language, arguments, script)
        _READERS[language](command, code)
    else:
        command.readable(code)
        command.cannot_read(f"Runs {language} code that is not read")


def _language_of(path: str, text: str) -> str:
    shebang = _SHEBANG.match(text)
    named = shebang[1] if shebang else posixpath.splitext(path)[1] or "sh"
    return _LANGUAGES.get(named, named)


def run_file(command: Command, path: str, arguments: list[str], language: str = "") -> None:
    """A script: read as the line wrote it or as it is on the disk, or else judged by its place and name."""
    content, wholes, workspace = command.content_of(path), command.follow(path), command.workspace
    command.report.names.add(path)
    command.touches(path)
    if content == BUILT:
        command.folders = (workspace.root,) if command.is_at_home() else command.folders
        run_task(command, path, arguments, what="program")
    elif content is not None:
        run_code(command, language or _language_of(path, content), content, arguments, path)
    elif any(map(unknowns.can_be_anything, wholes)):
        command.cannot_read("Runs a file whose path is not known until it runs")
    elif not workspace.root or all(map(workspace.holds, wholes)):
        reading = read_script(command, wholes, arguments, language) if len(wholes) == 1 else None
        if workspace.root and not all(map(workspace.holds, command.folders)) and command.is_at_home():
            command.folders = (workspace.root,)  # the project's code, tried in a temporary folder
        run_task(command, workspace.shown(wholes[0]), arguments, what="script", reading=reading)
    else:
        command.report.tally.hides_commands = True
        # The agent can put anything in a temporary file, so nothing can be taught of one.
        lasts = len(wholes) == 1 and not workspace.is_scratch(wholes[0])
        target = " ".join([workspace.shown(wholes[0]), *arguments])
        lesson = teachable(command, workspace.shown(wholes[0]), arguments) if lasts else {}
        command.does(Effect.UNKNOWN, "Runs {}, which is not in the workspace", target, **lesson)


def read_script(command: Command, wholes: list[str], arguments: list[str], language: str) -> Reading | None:
    """The first of these files that the machine has."""
    if language and language not in (*_SHELLS, *_READERS):
        return None
    if not (file := defined.on_disk(command, wholes)) or file.text is None:
        return None
    language = language or _language_of(file.path, file.text)
    state = (
        command.state_here().for_child(tuple(arguments)).setting({"0": file.path, "BASH_SOURCE": file.path})
    )

    def read(text: str) -> None:
        if language in _SHELLS:
            command.shell.run_file(text, state)
        elif language in _READERS:
            _given(inner := replace(command, span=None), language, arguments, file.path)
            _READERS[language](inner, text, file=file.path)
        else:
            command.cannot_read("Runs code that is not read")

    return defined.take(command, command.workspace.shown(file.path), file, [file.text], read)
