"""Telling a command's options from its operands."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from reviews.inspection import unknowns


@cache
def named(names: str) -> frozenset[str]:
    """Names as the tables give them, separated by spaces."""
    return frozenset(names.split())


@dataclass
class Options:
    given: list[tuple[str, str | None]] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)
    after_dashes: list[str] | None = None  # the operands that follow `--`, if there is one
    abbreviated: bool = False  # the program takes any start of a long option for the option

    def has(self, names: str) -> bool:
        return bool(self.among(names))

    def among(self, names: str) -> list[str]:
        return [name for name, _ in self.given if self._is_among(name, names)]

    def values(self, names: str) -> list[str]:
        """One that was given without a value, as an abbreviation is, counts as not known."""
        found = [value for name, value in self.given if self._is_among(name, names)]
        return [unknowns.VARIABLE if value is None else value for value in found]

    def value(self, names: str, default: str = "") -> str:
        return (self.values(names) or [default])[-1]

    def others(self, *known: str) -> list[str]:
        """The options that none of the lists names."""
        return [name for name, _ in self.given if not any(name in named(names) for names in known)]

    def _is_among(self, option: str, names: str) -> bool:
        is_start = self.abbreviated and option.startswith("--") and len(option) > 2
        return option in named(names) or (is_start and any(name.startswith(option) for name in named(names)))


def parse(words: Sequence[str], valued: str = "", *, stop: bool = False, clusters: bool = True) -> Options:
    """`valued` names the options that take a value. With `stop`, all from the first operand on are operands.

    Without `clusters`, `-name` is one option, as Go's programs have it.
    """
    options, takes_value, rest = Options(), named(valued), iter(words)
    for word in rest:
        if word == "--":
            options.after_dashes = list(rest)
            options.operands += options.after_dashes
        elif not word.startswith("-") or word == "-":
            options.operands += [word, *rest] if stop else [word]
        elif word.startswith("--") or not clusters or word.partition("=")[0] in takes_value - {word[:2]}:
            name, equals, value = word.partition("=")
            options.given.append((name, value if equals else next(rest, "") if name in takes_value else None))
        else:
            for place, letter in enumerate(word[1:64], 2):
                if f"-{letter}" in takes_value:
                    options.given.append((f"-{letter}", word[place:] or next(rest, "")))
                    break
                options.given.append((f"-{letter}", None))
    return options
