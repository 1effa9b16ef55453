"""Vouching that a line is nothing but plain commands, for `shell_only`. Any doubt is a no."""

import re
import shlex
from collections.abc import Iterable, Iterator
from functools import lru_cache

from tree_sitter import Node, Parser

from reviews.inspection.shell.syntax import BASH

Words = tuple[str, ...]

LONGEST_LINE = 16_384
_CONTAINERS = {"program", "list", "pipeline", "redirected_statement", "command"}
_OPERATORS = {"&&": "|", "||": "|", "|": "|", "|&": "|", ";": ";", "&": ";"}

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_GAP = re.compile(r"[ \t\n\\]*")
_HARMLESS_REDIRECT = re.compile(r"(?:[12&]?>>?|0?<)[ \t]*/dev/null|[12]?>&[12]")
# Bare, escaped, single-quoted and double-quoted pieces. A `$` passes only where it starts nothing.
_PLAIN_WORD = re.compile(
    r"""(?!\#)(?: [^\s\\$`'"<>|&;()] | \$\Z | \\. | '[^']*'
                | "(?: [^"\\$`] | \\. | \$(?=["|)\\ ]) )*+" )++""",
    re.VERBOSE,
)
# The grammar is made for editors and is more lenient than bash: it can split one word in two, or join two
# lines. So its tokens (c: command, w: word, r: redirection), with the gaps between them, must also fit this.
_SPACE = r"[ \t]++(?:\\\n[ \t]*+)*+"
_COMMAND = rf"c(?:{_SPACE}w)*+(?:(?:{_SPACE})?r)*+"
_CHAIN = rf"{_COMMAND}(?:(?:{_SPACE})?\|(?:{_SPACE}|\n)*+{_COMMAND})*+"
_LINE = rf"[ \t]*+(?:{_CHAIN}(?:[ \t]*+;[ \t]*+{_CHAIN})*+(?:[ \t]*+;)?)?[ \t]*+(?:(?<![cwr])\#)?"
_OUTLINE = re.compile(rf"{_LINE}(?:\n{_LINE})*+")


def runs_only(line: str, prefixes: Iterable[Words]) -> bool:
    """Whether the line is plain commands that each start with the whole words of one of the prefixes."""
    commands = commands_in(line)
    if not commands:
        return False
    allowed = tuple(prefixes)
    return all(any(words[: len(prefix)] == prefix for prefix in allowed) for words in commands)


def commands_in(line: str) -> tuple[Words, ...] | None:
    """The words of each command, unquoted.

    None if the line does anything but run plain commands: a substitution, an assignment, a redirection
    that reaches a file, a loop, a subshell.
    """
    return None if len(line) > LONGEST_LINE or _CONTROL.search(line) else _parse(line)


@lru_cache(maxsize=64)  # several rules may ask about one line
def _parse(line: str) -> tuple[Words, ...] | None:
    source = line.encode()
    root = Parser(BASH).parse(source).root_node
    if root.has_error:
        return None
    commands: list[list[str]] = []
    outline, done = [], 0
    for node in _tokens(root):
        gap, text = source[done : node.start_byte].decode(), source[node.start_byte : node.end_byte].decode()
        sign = _sign(node, text)
        if not sign or not _GAP.fullmatch(gap):
            return None
        if sign == "r" and not gap and (text[0].isdigit() or source[:done].endswith(b"}")):
            return None  # `a2>&1` and `{name}>&1` are not what they seem
        if sign == "c":
            commands.append([])
        if sign in "cw" and commands:
            commands[-1] += shlex.split(text)
        outline += [gap, sign]
        done = node.end_byte
    if source[done:].strip(b" \t\n") or not _OUTLINE.fullmatch("".join(outline)):
        return None
    return tuple(map(tuple, commands))


def _tokens(root: Node) -> Iterator[Node]:
    waiting = [root]  # not recursive: a long chain of `&&` nests deeply
    while waiting:
        node = waiting.pop()
        if node.type in _CONTAINERS:
            waiting += reversed(node.children)
        else:
            yield node


def _sign(node: Node, text: str) -> str | None:
    match node.type:
        case "comment":
            return None if "\n" in text else "#"
        case "file_redirect":
            return "r" if _HARMLESS_REDIRECT.fullmatch(text) else None
        case "command_name":
            return "c" if _PLAIN_WORD.fullmatch(text) and "=" not in text else None
        case "word" | "number" | "string" | "raw_string" | "concatenation":
            return "w" if _PLAIN_WORD.fullmatch(text) else None
    return _OPERATORS.get(node.type)
