"""One command as a program's row in the tables gets it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from reviews.inspection import unknowns
from reviews.inspection.effects import Effect, Span
from reviews.inspection.reporter import Reporter
from reviews.inspection.shell import options, targets
from reviews.inspection.shell.options import Options
from reviews.inspection.shell.state import State

_TAKE_ABBREVIATIONS = options.named(
    "git rm cp mv ln install chmod chown sort shuf split patch date zip file less make psql pg_dump mysql"
)


class Shell(Protocol):
    def knows(self, program: str) -> bool: ...

    def run_command(self, command: "Command") -> None: ...

    def run_text(self, text: str, state: State, stdin: str, span: Span | None) -> tuple[State, str]: ...

    def run_file(self, text: str, state: State) -> None: ...


@dataclass(kw_only=True)
class Command(Reporter):
    """A row reads `args` and `stdin`, reports effects, and may set `output` and `state`."""

    shell: Shell
    state: State
    program: str
    args: list[str]
    stdin: str = ""  # empty if nothing is piped in
    output: str = unknowns.OUTPUT
    assignments: Mapping[str, str] = field(default_factory=dict)  # those written with it
    shared_options: str = ""  # those with a value that the program takes with any subcommand
    is_function: bool = False  # the line defined it, and its body has been read
    among_dependencies: bool = False  # a wrapper has put the project's own programs on its path
    points_at: str = ""  # the kind of thing that it reaches without naming it, such as "database"

    @property
    def environment(self) -> dict[str, str]:
        """What the line has set for it."""
        state = self.state
        return {name: state.variables[name] for name in state.exported & state.variables.keys()} | dict(
            self.assignments
        )

    def does(
        self, effect: Effect, text: str, target: str = "", *, definite: bool = True, **more: Any
    ) -> None:
        if self.points_at and effect in (Effect.PUBLISH, Effect.DESTROY, Effect.SECRET):
            kind, self.points_at = self.points_at, ""
            if place := targets.where(self, kind, self.args, self.environment):
                self.variables = f"{self.variables} {place}".strip()
        super().does(effect, text, target, definite=definite, **more)

    def options(self, valued: str = "", *, stop: bool = False, clusters: bool = True) -> Options:
        found = options.parse(self.args, f"{valued} {self.shared_options}", stop=stop, clusters=clusters)
        found.abbreviated = self.program in _TAKE_ABBREVIATIONS
        return found

    def strict_options(
        self, flags: str, valued: str = "", *, stop: bool = False, clusters: bool = True
    ) -> Options:
        """For a program whose options matter: one that is not listed makes the command unknown."""
        found = self.options(valued, stop=stop, clusters=clusters)
        for name in found.others(flags, valued, self.shared_options)[:1]:
            self.unknown_option(name)
        return found

    def unknown_option(self, name: str) -> None:
        self.cannot_read(f"Gives {self.operation} the option {{}}, whose effect is not known", name)

    def refuse(self, found: Options, names: str) -> None:
        """Make the command unknown if it has one of these options, or a variable that could hold one."""
        for name in found.among(names):
            self.unknown_option(name)
        if any(word.startswith(unknowns.VARIABLE) for word in found.operands):
            self.does(
                Effect.UNKNOWN, f"Gives {self.operation} a variable whose value is not known", definite=False
            )

    def content_of(self, path: str) -> str | None:
        """What the line itself put in that file, if it did."""
        if path in ("-", "/dev/stdin"):
            return self.stdin
        written = self.report.written
        return next((written[whole] for whole in self.resolve(path) if whole in written), None)

    def move_to(self, folder: str) -> None:
        """For an option such as `git -C`, which holds for this command only."""
        self.folders = tuple(self.resolve(folder))

    def call(
        self,
        words: Sequence[str],
        assignments: Mapping[str, str] | None = None,
        *,
        among_dependencies: bool = False,
    ) -> None:
        """It runs another command, given as words."""
        if words:
            inner = new_command(self.shell, self, self.state_here(), words, self.stdin, assignments or {})
            inner.among_dependencies = among_dependencies
            self.shell.run_command(inner)
            self.output = inner.output

    def call_script(self, text: str, arguments: Sequence[str] | None = None) -> None:
        """It runs shell text in a new shell."""
        known = None if arguments is None else tuple(arguments)
        _, self.output = self.shell.run_text(
            self.readable(text), self.state_here().for_child(known), self.stdin, self.span
        )

    def readable(self, code: str) -> str:
        """Code with a variable in place of each unknown piece, which is reported."""
        if unknowns.DOWNLOAD in code:
            self.report.tally.hides_commands = True
            self.does(Effect.DESTROY, "Runs code straight from the network", definite=False)
        elif unknowns.can_be_anything(code):
            self.cannot_read("Runs code that is not known until it runs")
        return unknowns.spelt(code.replace(unknowns.NAME, "0"), "$_unknown")

    def state_here(self) -> State:
        return self.state.setting(self.assignments, export=True).in_folders(self.folders)


Row = Callable[[Command], None]


def new_command(
    shell: Shell,
    outer: Reporter,
    state: State,
    words: Sequence[str],
    stdin: str,
    assignments: Mapping[str, str],
) -> Command:
    exported = {name: state.variables[name] for name in sorted(state.exported) if name in state.variables}
    return Command(
        outer.report,
        state.folders,
        words[0],
        outer.span,
        " ".join(f"{name}={value}" for name, value in {**exported, **assignments}.items()),
        state.folder_if_cd_failed,
        shell=shell,
        state=state,
        program=words[0],
        args=list(words[1:]),
        stdin=stdin,
        output=unknowns.DOWNLOAD if unknowns.DOWNLOAD in stdin else unknowns.OUTPUT,
        assignments=assignments,
    )
