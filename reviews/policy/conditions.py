"""Testing one argument of a call. A test answers None when it cannot judge."""

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

from reviews.policy import shell
from reviews.policy.patterns import BadPattern, Matcher, glob_matcher, regex_matcher

Test = Callable[[Any], bool | None]

ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
OPS = {
    "==": "is",
    "!=": "is not",
    "<": "is less than",
    "<=": "is at most",
    ">": "is more than",
    ">=": "is at least",
    "in": "is one of",
    "contains": "contains",
    "glob": "fits the glob",
    "matches": "matches the regex",
    "shell_only": "runs only",
}

_MISSING = object()
_UNREACHABLE = object()  # the path leads through something that has no such parts


def compile_condition(arg: str, op: str, value: Any) -> Callable[[Mapping[str, Any]], bool | None]:
    """Raises ValueError, saying why, if the value does not suit the op."""
    path, test = arg.split("."), _test(op, value)
    when_missing = None if op == "!=" or op in ORDERINGS else False

    def judge(args: Mapping[str, Any]) -> bool | None:
        found = args.get(arg, _MISSING) if len(path) == 1 else _look_up(args, path)
        return when_missing if found is _MISSING else test(found)

    return judge


def type_of(value: Any) -> str | None:
    """Which of the types that a condition can compare the value has. A boolean is not a number."""
    if isinstance(value, str):
        return "text"
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return "number"
    return None


def _look_up(value: Any, path: list[str]) -> Any:
    for step in path:
        if isinstance(value, dict):
            if step not in value:
                return _MISSING
            value = value[step]
        elif isinstance(value, list) and step.isdecimal():
            if int(step) >= len(value):
                return _MISSING
            value = value[int(step)]
        else:
            return _UNREACHABLE
    return value


def _test(op: str, value: Any) -> Test:
    if op in ORDERINGS:
        if type_of(value) != "number":
            raise ValueError(f"{op} needs a number, such as 50, without quotes")
        return lambda found: ORDERINGS[op](found, value) if type_of(found) == "number" else None
    if op == "in":
        if not isinstance(value, tuple) or not value or not all(map(type_of, value)):
            raise ValueError("in needs a list of one or more texts, numbers or booleans")
        return _one_of(value)
    if op in ("glob", "matches", "shell_only"):
        matcher = _only_commands(value) if op == "shell_only" else _pattern(op, value)
        return lambda found: matcher(found) if isinstance(found, str) else None
    if not type_of(value):
        raise ValueError(f"{op} needs one text, finite number or boolean")
    equals = _one_of((value,))
    if op == "contains":
        return lambda found: _contains(found, value, equals)
    if op == "!=":
        return lambda found: None if (same := equals(found)) is None else not same
    return equals


def _one_of(values: tuple[Any, ...]) -> Test:
    members = {(type_of(value), value) for value in values}
    types = {kind for kind, _ in members}
    return lambda found: (kind, found) in members if (kind := type_of(found)) in types else None


def _contains(found: Any, value: Any, equals: Test) -> bool | None:
    if isinstance(found, list):
        answers = set(map(equals, found))
        return True if True in answers else None if None in answers else False
    return value in found if isinstance(found, str) and isinstance(value, str) else None


def _pattern(op: str, value: Any) -> Matcher:
    if not isinstance(value, str):
        raise ValueError(f"{op} needs one text")
    try:
        return glob_matcher(value) if op == "glob" else regex_matcher(value)
    except BadPattern as error:
        what = "glob" if op == "glob" else "regular expression (RE2: no look-around or back-references)"
        raise ValueError(f"not a valid {what}: {error}") from None


def _only_commands(value: Any) -> Matcher:
    if not isinstance(value, tuple) or not value or not all(isinstance(item, str) for item in value):
        raise ValueError('shell_only needs a list of command prefixes, such as ["ls", "git status"]')
    prefixes = []
    for prefix in value:
        commands = shell.commands_in(prefix)
        if not commands or len(commands) > 1:
            raise ValueError(f'"{prefix}" is not the start of one plain command, such as "git status"')
        prefixes.append(commands[0])
    return lambda line: shell.runs_only(line, prefixes)
