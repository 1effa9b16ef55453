"""Telling a tool that runs whatever it is given, and the commands that a rule may list for it."""

import re
from collections import Counter
from collections.abc import Sequence

from learning.core.arguments import words_of
from learning.core.verdicts import Verdict
from reviews.inspection.shell import plain
from reviews.policy.starter import READ_ONLY_COMMANDS

_TOOL_WORDS = {"bash", "sh", "zsh", "shell", "terminal", "powershell", "pwsh", "cmd", "command", "commands"}
_TOOL_WORDS |= {"exec", "subprocess", "ssh", "script", "eval", "repl", "interpreter", "python", "sql"}
_TOOL_WORDS |= {"cli", "ipython", "javascript", "psql"}
# These say so only as the whole name: `run_payroll`, `check_code` and `git_log` are ordinary tools.
_WHOLE_NAME = re.compile(
    r"(?:run|execute|evaluate|spawn)(?: (?:code|query|program|process|cell|js))?"
    r"|code (?:execution|executor|runner)|system|git|docker|kubectl|npm|curl"
)
_ARGUMENT_WORDS = {"command", "commands", "cmd", "cmdline", "argv", "script", "shell", "sql"}
_STARTS_LIKE_A_COMMAND = re.compile(
    r"(?:ls|pwd|pytest)$"
    r"|(?:ls|cd|cat|echo|grep|rg|git|rm|sed|npm|npx|pip|python3?|pytest|curl|docker|kubectl) "
)
_PREFIXES = {tuple(prefix.split()): prefix for prefix in READ_ONLY_COMMANDS}


def command_argument(tool: str, verdicts: Sequence[Verdict]) -> str | None:
    """The argument that holds the command line; "" if it cannot be told, and None for an ordinary tool."""
    lines = Counter(
        path
        for verdict in verdicts
        for path, value in verdict.arguments.values.items()
        if isinstance(value, str) and _STARTS_LIKE_A_COMMAND.match(value)
    )
    words = words_of(tool)
    # An editor's `command` is one of a few verbs, such as "view".
    names = set() if "editor" in words else _argument_names(verdicts)
    named = sorted(name for name in names if _ARGUMENT_WORDS.intersection(words_of(name)[-1:]))
    if named:
        return named[0] if len(named) == 1 else ""
    if lines and 2 * max(lines.values()) >= len(verdicts):
        return lines.most_common(1)[0][0]
    return "" if _TOOL_WORDS.intersection(words) or _WHOLE_NAME.fullmatch(" ".join(words)) else None


def _argument_names(verdicts: Sequence[Verdict]) -> set[str]:
    return {name for verdict in verdicts for name in (*verdict.call.args, *verdict.arguments.paths)}


def prefixes_in(verdict: Verdict, argument: str) -> frozenset[str]:
    """The read-only commands that make up the line; none if it runs anything else."""
    line = verdict.arguments.values.get(argument)
    found = set()
    for words in (plain.commands_in(line) if isinstance(line, str) else None) or ():
        prefix = next((text for start, text in _PREFIXES.items() if words[: len(start)] == start), None)
        if prefix is None:
            return frozenset()
        found.add(prefix)
    return frozenset(found)
