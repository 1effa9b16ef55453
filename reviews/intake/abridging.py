"""A routine call as it is kept: its paths and commands, and of the contents only sizes and digests."""

import re
from collections.abc import Mapping
from typing import Any

from reviews.inspection import Inspection
from reviews.inspection.calls import CONTENT_ARGUMENTS
from reviews.text.stand_ins import stand_in

_LONGEST_TEXT = 300
_LONGEST_COMMAND = 1000
_PATCHED_FILE = re.compile(r"^(?:\*\*\* (?:\w+ File|Move to): |\+\+\+ ).{1,500}", re.MULTILINE)
_IN_A_COMMIT = re.compile(r"\bgit commit\b[^\n;&|>]*\Z")
_WRITTEN_IN_A_LINE = re.compile(
    r"""(?<!<)<<-?[ ]*\\?['"]?(?P<end>[\w.-]+)[^\n]*\n(?P<document>.*?)(?=\n\s*(?P=end)\b|\Z)
    | @['"]\r?\n(?P<here_string>.*?)(?=\n['"]@|\Z)
    | (?:\b(?:echo|printf)|-Value)[ ](?P<echoed>(?:"(?:\\.|[^"\\])*+"|'[^']*+'|[^\n;&|<>'"])++)
      (?=>>?[ ]*+(?![&>]|/dev/)|\|[ ]*tee\b)""",
    re.DOTALL | re.VERBOSE,
)


def abridged(args: Mapping[str, Any], found: Inspection | None) -> dict[str, Any]:
    read = found.argument if found else ""

    def kept(name: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: kept(key, item) for key, item in value.items()}
        if isinstance(value, list):
            return [kept(name, item) for item in value]
        if not isinstance(value, str) or not value:
            return value
        if found and found.is_shell and name == read:
            return _command(value)
        if name == read and (files := _PATCHED_FILE.findall(value)):
            return "\n".join([*files[:100], stand_in(value)])
        return (
            stand_in(value) if len(value) > _LONGEST_TEXT or (read and name in CONTENT_ARGUMENTS) else value
        )

    return {name: kept(name, value) for name, value in args.items()}


def _command(line: str) -> str:
    def without_contents(found: re.Match[str]) -> str:
        part = found.lastgroup or 0
        space = " " * (part == "echoed")
        lead = found.string[found.start() : found.start(part)]
        subject = found[part].partition("\n")[0]
        is_a_message = _IN_A_COMMIT.search(line, max(0, found.start() - _LONGEST_TEXT), found.start())
        if is_a_message and part == "document" and len(subject) <= _LONGEST_TEXT:
            lead += f"{subject}\n"  # a run's page names its commits
        return lead + stand_in(found[part]) + space

    start = _WRITTEN_IN_A_LINE.sub(without_contents, line[: 100 * _LONGEST_COMMAND])
    if len(start) <= _LONGEST_COMMAND and len(line) <= 100 * _LONGEST_COMMAND:
        return start
    # Cut at a space, since half a secret would not be known for one.
    return f"{start[:_LONGEST_COMMAND].rpartition(' ')[0]} … {stand_in(line)}"
