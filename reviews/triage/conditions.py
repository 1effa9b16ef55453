"""Testing one argument of a call. A test answers None when it cannot judge."""

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

from reviews.inspection import Workspace, paths, unknowns
from reviews.inspection.shell import plain
from reviews.inspection.shell.matching import reach_of, runs_any
from reviews.inspection.tools import path_arguments
from reviews.triage import digits
from reviews.triage.calls import Call
from reviews.triage.patterns import BadPattern, Matcher, glob_matcher, regex_matcher
from reviews.triage.words import Source

Test = Callable[[Any], bool | None]
Judge = Callable[[Call], bool | None]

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
    "inside": "is a path inside",
    "shell_only": "runs only",
    "shell_runs": "runs any of",
    "comes_from": "comes from",
}
COMPARES_VALUES = ("==", "!=", "in", "contains")  # the ops that take numbers and texts alike

_TYPE_WORDS = (
    (str, "text"),
    (bool, "true or false"),
    (int | float, "a number"),
    (list, "a list"),
    (dict, "an object"),
)
_NOWHERE = "/\0/\0/\0/\0"  # no path lies in it
_MISSING = object()
_UNREACHABLE = object()  # the path leads through something that has no such parts


def compile_condition(
    arg: str, op: str, value: Any, *, number_or_text: bool = False, holds_back: bool = False
) -> Judge:
    """The test of a call. Raises ValueError, saying why, if the value does not suit the op.

    With `number_or_text`, a value such as 12345 stands both for the number and for its digits.
    `holds_back` is for a rule that waits or blocks, which must not be got round by another spelling.
    """
    if number_or_text and op not in COMPARES_VALUES:
        raise ValueError(f"number_or_text goes only with {', '.join(COMPARES_VALUES)}")
    if op == "comes_from":
        return _comes_from(arg, value, any if holds_back else all)
    if op == "shell_runs":
        return _runs_any(arg, value)
    if op == "inside":
        return _inside(arg, _folders(value), guards=holds_back and arg in path_arguments())
    path, test = arg.split("."), value_test(op, value, number_or_text=number_or_text)
    when_missing = None if op == "!=" or op in ORDERINGS else False

    def judge(call: Call) -> bool | None:
        found = call.args.get(arg, _MISSING) if len(path) == 1 else _look_up(call.args, path)
        return when_missing if found is _MISSING else test(found)

    return judge


def what_was_sent(arg: str, args: Mapping[str, Any]) -> str:
    """The argument's type in words, or "missing". Never its value, because this enters the audit trail."""
    found = look_up(args, arg)
    if found is _MISSING:
        return "missing"
    if found is _UNREACHABLE:
        return "inside a value that has no parts"
    return next((words for kind, words in _TYPE_WORDS if isinstance(found, kind)), "empty (null)")


def look_up(args: Mapping[str, Any], arg: str) -> Any:
    """The value at a dotted path; something that is no JSON value if there is none."""
    return _look_up(args, arg.split("."))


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


def value_test(op: str, value: Any, *, number_or_text: bool) -> Test:
    """For the ops that need only the argument's value."""
    one_of = _one_of_either_way if number_or_text else _one_of
    if op in ORDERINGS:
        if type_of(value) != "number":
            raise ValueError(f"{op} needs a number, such as 50, without quotes")
        return lambda found: ORDERINGS[op](found, value) if type_of(found) == "number" else None
    if op == "in":
        if not isinstance(value, tuple) or not value or not all(map(type_of, value)):
            raise ValueError("in needs a list of one or more texts, numbers or booleans")
        return one_of(value)
    if op in ("glob", "matches", "shell_only"):
        matcher = _only_commands(value) if op == "shell_only" else _pattern(op, value)
        return lambda found: matcher(found) if isinstance(found, str) else None
    if not type_of(value):
        raise ValueError(f"{op} needs one text, finite number or boolean")
    equals = one_of((value,))
    if op == "contains":
        part = digits.spelling(value) if number_or_text else value
        return lambda found: _contains(found, part, equals)
    if op == "!=":
        return lambda found: None if (same := equals(found)) is None else not same
    return equals


def _one_of(values: tuple[Any, ...]) -> Test:
    members = {(type_of(value), value) for value in values}
    types = {kind for kind, _ in members}
    return lambda found: (kind, found) in members if (kind := type_of(found)) in types else None


def _one_of_either_way(values: tuple[Any, ...]) -> Test:
    readings = tuple(reading for value in values for reading in digits.both_readings(value))
    exactly, numbers = _one_of(readings), [each for each in readings if type_of(each) == "number"]

    def test(found: Any) -> bool | None:
        answer = exactly(found)
        # "50.0" is not the text "50", yet it must not slip past a rule that blocks 50.
        doubtful = not answer and isinstance(found, str) and any(digits.may_mean(found, n) for n in numbers)
        return None if doubtful else answer

    return test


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


def _commands(op: str, value: Any) -> list[plain.Words]:
    if not isinstance(value, tuple) or not value or not all(isinstance(item, str) for item in value):
        raise ValueError(f'{op} needs a list of command prefixes, such as ["ls", "git status"]')
    prefixes = []
    for prefix in value:
        commands = plain.commands_in(prefix)
        if not commands or len(commands) > 1:
            raise ValueError(f'"{prefix}" is not the start of one plain command, such as "git status"')
        prefixes.append(commands[0])
    return prefixes


def _only_commands(value: Any) -> Matcher:
    prefixes = _commands("shell_only", value)
    return lambda line: plain.runs_only(line, prefixes)


_CURLY_QUOTES = tuple("\u201c\u201e\u2018")
_LONG_DASHES = tuple("\u2013\u2014\u2212")


def _runs_any(arg: str, value: Any) -> Judge:
    listed = _commands("shell_runs", (value,) if isinstance(value, str) else value)
    if starred := [word for words in listed for word in words if "*" in word]:
        raise ValueError(f'shell_runs takes words, not globs: leave the * out of "{starred[0]}"')
    for program, *rest in listed:  # as pasted from a document, the rule would never hold
        if " " in program.rpartition("/")[2] or program.startswith(_CURLY_QUOTES):
            raise ValueError("write each command without quotes around it, such as git push")
        if dashed := [word for word in rest if word.startswith(_LONG_DASHES)]:
            raise ValueError(f'"{dashed[0]}" starts with a long dash; type - or -- in its place')

    def judge(call: Call) -> bool | None:
        found = look_up(call.args, arg)
        is_words = isinstance(found, list) and found and all(isinstance(word, str) for word in found)
        if not (is_words or isinstance(found, str)):
            return False if found is _MISSING else None
        reach = call.reach if call.inspection and call.inspection.argument == arg else None
        if not (reach and reach.is_shell):
            reach = reach_of(tuple(found) if is_words else found, call.workspace)
        return runs_any(reach, listed, call.workspace)

    return judge


def _comes_from(arg: str, value: Any, enough: Callable[[list[bool]], bool]) -> Judge:
    """Of a list of values, all must come from there to go through, and one is enough to be held."""
    words = (value,) if isinstance(value, str) else value
    if not isinstance(words, tuple) or not words or not set(words) <= set(Source):
        raise ValueError(f"comes_from needs a list of some of {', '.join(Source)}")

    def judge(call: Call) -> bool | None:
        if look_up(call.args, arg) is _MISSING:
            return False
        fitting = [
            each.source in words for each in call.origins or () if f"{each.arg}.".startswith(f"{arg}.")
        ]
        return enough(fitting) if fitting else None

    return judge


def _folders(value: Any) -> tuple[str, ...]:
    folders = (value,) if isinstance(value, str) else value
    if (
        not isinstance(folders, tuple)
        or not folders
        or not all(isinstance(each, str) and each for each in folders)
    ):
        raise ValueError('inside needs a list of folders, such as ["/srv/out", "docs"]')
    if any("*" in folder for folder in folders):
        raise ValueError("inside takes folders, not globs: leave the * out")
    return folders


def _inside(arg: str, folders: tuple[str, ...], *, guards: bool) -> Judge:
    """With `guards`, any path that inspection found counts, whatever tool or program touches it."""

    def judge(call: Call) -> bool | None:
        workspace, found = call.workspace or Workspace(), look_up(call.args, arg)
        answers = {False if found is _MISSING else _is_inside(found, folders, workspace)}
        if guards and call.reach:
            answers |= {_reaches(*each, folders, workspace) for each in call.reach.paths}
        return True if True in answers else None if None in answers else False

    return judge


def _reaches(path: str, and_all_in_it: bool, folders: tuple[str, ...], workspace: Workspace) -> bool | None:
    if unknowns.can_be_anything(path) or not (workspace.root or all(map(paths.is_absolute, folders))):
        return None
    wholes = (workspace.locate(folder, workspace.root) for folder in folders)
    return any(paths.may_reach(path, whole, and_all_in_it=and_all_in_it) for whole in wholes)


def _is_inside(found: Any, folders: tuple[str, ...], workspace: Workspace) -> bool | None:
    """A folder that is not absolute starts at the workspace's root."""
    if not isinstance(found, str) or not found or "\0" in found:
        return None
    path = workspace.locate(found, workspace.cwd)
    wholes = [workspace.locate(folder, workspace.root or _NOWHERE) for folder in folders]
    if not workspace.root and not paths.is_absolute(found):
        return None
    if any(paths.lies_in(path, whole) for whole in wholes):
        return True
    return None if not workspace.root and not all(map(paths.is_absolute, folders)) else False
