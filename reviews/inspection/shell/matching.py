"""Whether a line runs a given command, however that is spelt."""

import posixpath
from collections.abc import Iterable, Sequence
from functools import lru_cache

from reviews.inspection import Inspection, Workspace, inspect, unknowns
from reviews.inspection.shell.options import parse
from reviews.inspection.shell.programs import ROWS

Words = tuple[str, ...]

_ANYWHERE = Workspace.at("/workspace")
_SAME_OPTION = {
    "--force": "-f",
    "--force-with-lease": "-f",
    "--recursive": "-r",
    "-R": "-r",
    "--delete": "-d",
}


def runs_any(line: str | Words, listed: Iterable[Words]) -> bool | None:
    """None if it runs none of them in sight, but has a part that could."""
    inspection = _inspected(line)
    answers = {
        _is(command, wanted)
        for wanted in listed
        for each in inspection.commands
        for command in _readings(each)
    }
    return True if True in answers else None if None in answers or inspection.hides_commands else False


@lru_cache(maxsize=16)  # several rules may ask about one line
def _inspected(line: str | Words) -> Inspection:
    inspection = inspect("bash", {"command": line if isinstance(line, str) else list(line)}, _ANYWHERE)
    assert inspection
    return inspection


def _readings(command: Words) -> list[Words]:
    """A program that is not known may be a wrapper."""
    return [command] if command[0] in ROWS else [command[at:] for at in range(min(len(command), 8))]


def _is(command: Words, wanted: Words) -> bool | None:
    if posixpath.basename(command[0]) != posixpath.basename(wanted[0]):
        return False
    asked = parse(wanted[1:])
    has_operands = _begins_with(command[1:], asked.operands)
    if has_operands is False or _options(wanted[1:]) <= _options(command[1:]):
        return has_operands
    return None if any(map(unknowns.can_be_anything, command)) else False


def _options(words: Sequence[str]) -> set[str]:
    return {_SAME_OPTION.get(name, name) for name, _ in parse(words).given}


def _begins_with(words: Sequence[str], operands: list[str]) -> bool | None:
    """Any word after an option may be that option's value, and so be passed over."""
    missing = list(operands)
    for before, word in zip(["", *words], words, strict=False):
        if not missing:
            break
        may_be_value = before.startswith("-") and "=" not in before and not before.startswith("--no-")
        if word == missing[0]:
            del missing[0]
        elif not word.startswith("-") and not may_be_value:
            return None if unknowns.can_be_anything(word) else False
    return not missing
