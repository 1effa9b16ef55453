"""What a call can do, and how much each of those matters."""

from collections.abc import Iterable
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

CURRENT_BRANCH = "the current branch"  # where no fact says which that is
CUT_SHORT = "limit"  # the operation of a finding which says that reading stopped before the end

Span = tuple[int, int]


@dataclass(frozen=True)
class Finding:
    """One thing that a call does."""

    effect: Effect
    target: str  # what it is done to
    text: str  # a sentence, for people alone
    operation: str  # the program and subcommand, or the sort of tool: "git push", "write"
    scope: str = ""  # the folder and the variables that may change what the target means
    is_definite: bool = True  # false if the same words could do something else next time
    span: Span | None = None  # the responsible characters of the argument that was read
    options: tuple[str, ...] = ()  # the names of those that the program is given
    range: str = ""  # the targets that count as alike with this one, such as "origin/*"
    branch: str = ""  # the one that it acts on without naming it
    definition: str = ""  # a digest of the task or script that it comes from
    sends: bool = False  # it reads from the network, and its address or query can carry data out
    is_elsewhere: bool = False  # a folder, a variable or a named repository may take it out of the project
    is_a_work_tree: bool = False  # the target is a new one of the project's, beyond its workspace
    subject: str = ""  # the unknown subcommand or tool, if a person can teach what it does
    warnings: tuple[str, ...] = ()  # with a subject: its options and words that sound grave

    @property
    def is_grave(self) -> bool:
        return RISKS[self.effect] in ("high", "critical")

    def as_json(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if value != getattr(Finding, name, ...)}
        return {"sort": kept.pop("operation"), **kept}

    @classmethod
    def from_json(cls, kept: dict[str, Any]) -> Self:
        given: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value for name, value in kept.items()
        }
        given |= {"operation": given.pop("sort"), "effect": Effect(kept["effect"])}
        return cls(**given)


@dataclass(frozen=True)
class Stake:
    """What the agent's machine says that a call would lose, send or run."""

    text: str
    items: tuple[str, ...] = ()  # files, commits or lines; the first MOST_ITEMS
    digest: str = ""  # of all of them, as they are now
    is_complete: bool = True  # `items` names them all
    size: int = 0  # in bytes


MOST_ITEMS = 50


@dataclass(frozen=True)
class Reach:
    """What only a fresh reading has. It is not masked, and never stored."""

    commands: tuple[tuple[str, ...], ...] = ()  # each that the call runs, wrappers too
    acts: frozenset[tuple[str, ...]] = frozenset()  # however they were spelt, such as ("install", "left-pad")
    paths: frozenset[tuple[str, bool]] = frozenset()  # each that it touches, and whether all in it too
    names: frozenset[str] = frozenset()  # of its programs and of the files that it changes
    credentials: tuple[tuple[str, str], ...] = ()  # each credentials file, with text that it puts there
    hides_commands: bool = False  # it may run others, which could not be read
    switches_branch: bool = False
    is_shell: bool = False
    questions: tuple[dict[str, Any], ...] = ()  # the facts that it would like to have
    to_save: tuple[dict[str, Any], ...] = ()  # what the machine should copy before the call runs


@dataclass(frozen=True)
class Inspection:
    findings: tuple[Finding, ...]  # worst first, and never empty
    argument: str = ""  # the one that was read, into which spans point; empty if it went by the tool's name
    stakes: tuple[Stake, ...] = ()
    reach: Reach | None = None
    is_saved_first: bool = False  # its machine copies what it removes or replaces

    @property
    def risk(self) -> str:
        return RISKS[self.findings[0].effect]

    @property
    def headline(self) -> str:
        """The worst that it does, and how many other things in it matter."""
        others = sum(finding.is_grave for finding in self.findings[1:])
        return self.findings[0].text + (f" (and {others} more)" if others else "")

    @property
    def is_shell(self) -> bool:
        return bool(self.reach and self.reach.is_shell)

    def as_json(self) -> dict[str, Any]:
        kept = {"argument": self.argument, "findings": [finding.as_json() for finding in self.findings]}
        more = {"stakes": list(map(vars, self.stakes)), "saved": self.is_saved_first}
        return kept | {name: value for name, value in more.items() if value}

    @classmethod
    def from_json(cls, kept: dict[str, Any]) -> Self:
        stakes = (Stake(**each | {"items": tuple(each["items"])}) for each in kept.get("stakes", ()))
        return cls(
            tuple(map(Finding.from_json, kept["findings"])),
            kept["argument"],
            tuple(stakes),
            None,
            "saved" in kept,
        )


def worst_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: -GRAVITY[finding.effect]))
