"""What a call can do, and how much each of those matters."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self


class Effect(StrEnum):
    """Mildest first."""

    READ = "read"
    EDIT = "edit"
    RUN = "run"
    COMMIT = "commit"
    FETCH = "fetch"
    INSTALL = "install"
    UNKNOWN = "unknown"
    DISCARD = "discard"
    OUTSIDE = "outside"
    SYSTEM = "system"
    SECRET = "secret"
    PUBLISH = "publish"
    DESTROY = "destroy"


RISKS: dict[str, str] = {
    Effect.READ: "safe",
    **dict.fromkeys((Effect.EDIT, Effect.RUN, Effect.COMMIT), "low"),
    **dict.fromkeys((Effect.FETCH, Effect.INSTALL), "medium"),
    **dict.fromkeys(
        (Effect.UNKNOWN, Effect.DISCARD, Effect.OUTSIDE, Effect.SYSTEM, Effect.SECRET, Effect.PUBLISH), "high"
    ),
    Effect.DESTROY: "critical",
}
GRAVITY: dict[str, int] = {effect: place for place, effect in enumerate(Effect)}
# No grant and no learned rule lets these through.
NEVER_EXCUSED = (Effect.SECRET, Effect.DESTROY)

Span = tuple[int, int]


@dataclass(frozen=True)
class Finding:
    """One thing that a call does."""

    effect: Effect
    target: str  # what it is done to
    text: str  # a sentence for people
    sort: str  # the program and subcommand, or the sort of tool: "git push", "write"
    scope: str = ""  # the folder and the variables that may change what the target means
    is_definite: bool = True  # false if the same words could do something else next time
    span: Span | None = None  # the responsible characters of the argument that was read

    @property
    def is_grave(self) -> bool:
        return RISKS[self.effect] in ("high", "critical")


@dataclass(frozen=True)
class Inspection:
    findings: tuple[Finding, ...]  # worst first, and never empty
    argument: str = ""  # the one that spans point into
    commands: tuple[tuple[str, ...], ...] = ()  # each that the call runs, wrappers too
    hides_commands: bool = False  # it may run others, which could not be read
    names: frozenset[str] = frozenset()  # of its programs and of the files that it changes
    is_shell: bool = False

    @property
    def risk(self) -> str:
        return RISKS[self.findings[0].effect]

    @property
    def headline(self) -> str:
        """The worst that it does, and how many other things in it matter."""
        others = sum(finding.is_grave for finding in self.findings[1:])
        return self.findings[0].text + (f" (and {others} more)" if others else "")

    def as_json(self) -> dict[str, Any]:
        """What is kept with a request: its findings, and the argument that they point into."""
        return {"argument": self.argument, "findings": [vars(finding) for finding in self.findings]}

    @classmethod
    def from_json(cls, kept: dict[str, Any]) -> Self:
        findings = (
            Finding(**each | {"effect": Effect(each["effect"]), "span": each["span"] and tuple(each["span"])})
            for each in kept["findings"]
        )
        return cls(tuple(findings), kept["argument"])
