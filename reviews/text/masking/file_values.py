"""The values in a credentials file. Its names, its comments and whatever in it would run stay in view."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from reviews.text import variables
from reviews.text.credentials_files import is_credentials_file
from reviews.text.masking import lookalikes, names
from reviews.text.masking.finding import Span

# The arguments in which tools take a file's text, or a piece of it.
TEXT_ARGUMENTS = frozenset(
    "content contents text file_text edits diff code_edit old_string new_string old_str new_str oldString "  # noqa: SIM905
    "newString oldText newText old_text new_text insert_text".split()
)

_SCRIPT = re.compile(r"(?i)(?:env(?![^/]*\.(?:json|ya?ml|toml))[^/]*|/rc|_history|\.(?:\w{0,2}sh|py|[jt]s))$")
_RUNS = re.compile(
    r"(?:^|_)(?:command|cmd|script|program|process|shell|exec|args|helpers?|hook|opts|creds_store)$|^git$"
)
UNKNOWN = "\x01-\x04"  # inspection's stand-ins for what a shell fills in

_LINE = re.compile(r"[^\r\n]+")
_LEAD = re.compile(
    rf"(?:@@(?: -[\d,]+ \+[\d,]+ @@)?)?[\s{UNKNOWN}\ufeff+-]*+(?P<comment>#+|(?://|;)(?= ))?\s*(?:export +)?"
)
_FRAME = re.compile(r"[\s+-]*(?:(?:BEGIN|END) [A-Z ]+-+|\[[\w .:/-]*\]+)\s*")  # of a PEM block, or a section
_STRING = r""""(?P<double>(?:[^"\\]|\\.)*+)"|'(?P<single>[^']*+)'"""
_NAME = re.compile(
    r"""(?P<name>"[^"]{1,200}"|'[^']{1,200}'|(?://|[@:])[\w./:-]{1,200}(?==)|:?[\w.-]{1,200}+)"""
    r"(?P<sign>[ \t]*=(?!=)|:(?=\s|$))"
)
_WORD = re.compile(rf"{_STRING}|(?P<bare>(?:\$\{{[^\s{{}}]*\}}|[^\s;|&<>()`\"'$]|\$(?!\())++)")
_JOINT = re.compile(r"[\s;&|]*+(?P<comment>(?<=\s)#)?")
_REST = re.compile(r"(?:(?<!\s)#|[^#])*+")
_IN_DATA = re.compile(rf"(?:{_STRING})(?P<names>\s*:)?|(?P<word>[^\s\"',:=\[\]{{}}]++)(?P<key>\s*[:=])?")
_IN_MARKUP = re.compile(r"""(?<=>)([^<>]++)(?=<)|(?<!name)(?<!key)="([^"]*+)"|^\s*([^\s<>]++)\s*$""")
_NETRC = re.compile(r"\b(?:login|password|account)\s+(\S+)")
_SUBSTITUTION = re.compile(r"\$\(|`")
_REFERENCE = re.compile(rf"\$\{{\w+(?::?-|\}})|\$[A-Z_][A-Z_\d]*\b|[{UNKNOWN}]+")
_COMMAND = re.compile(
    r"--[a-z]|[a-z./~][\w./-]* +(?:-{1,2}[a-zA-Z]|[.~]?/\w)|[\w./~ -]*\.(?:\w{0,2}sh|py|[jt]s|rb|so)(?: |$)"
    r"|(?:sudo|(?:ba|z)?sh|eval|exec|rm|curl|wget|git|ssh|make|docker|kubectl|node|np[mx]|python3?) "
)
_PIECE_OF_A_VALUE = re.compile(r"(?![A-Za-z_./~-]+$)[^\s;|&<>()`$\\'\"]+")
_ONE_ASSIGNMENT = re.compile(
    r"""[\s+-]*(?:export +)?\w+=(?!.*(?:\$\(|`))(?:"[^"]*"|'[^']*'|[^\s;|&]*)\s*(?:#.*)?"""
)


def file_named_in(arguments: dict[str, Any]) -> str:
    """The credentials file whose text the arguments hold, if any."""
    if TEXT_ARGUMENTS.isdisjoint(arguments):
        return ""
    paths = [
        path for name, path in arguments.items() if isinstance(path, str) and names.says_which_file(name)
    ]
    paths = [path[-4096:].replace("\\", "/") for path in paths]
    return paths[0] if paths and all(map(is_credentials_file, paths)) else ""


def value_spans(path: str, text: str) -> list[Span]:
    """Where the values are in the file's text, or in a piece of it, or in a patch of it."""
    return list(_File(path, text).spans())


class _File:
    def __init__(self, path: str, text: str) -> None:
        self._text, self._is_script = text, bool(_SCRIPT.search(path[-200:]))
        self._is_netrc, self._is_markup = path.endswith("netrc"), path.endswith(".xml")
        self._above = ""  # the name whose value goes on in the next lines
        self._may_run = _expanded_by_commands(text) if self._is_script else set()

    def spans(self) -> Iterator[Span]:
        if _PIECE_OF_A_VALUE.fullmatch(self._text) and not _NAME.match(self._text):
            yield from self._literal("", 0, len(self._text))  # an edit's, or a key with nothing around it
            return
        for line in _LINE.finditer(self._text):
            if not _FRAME.fullmatch(line[0]):
                yield from self._line(*line.span())

    def _line(self, start: int, end: int) -> Iterator[Span]:
        text = self._text
        lead = _LEAD.match(text, start, end)
        at = lead.end() if lead else start
        if self._is_netrc:
            yield from (found.span(1) for found in _NETRC.finditer(text, at, end) if "$(" not in found[1])
        elif self._is_markup:
            for found in _IN_MARKUP.finditer(text[at:end]):
                yield from self._literal("", *(at + each for each in found.span(found.lastindex or 0)))
        elif not self._is_script and text.startswith(("{", "[", "]", "}", '"'), at):
            yield from self._data(self._above, at, end)
        elif lead and lead["comment"] and not _NAME.match(text, at, end):
            yield from self._made_up_words(at, end)
        elif self._is_script:
            yield from self._assignments(at, end)
        else:
            yield from self._setting(at, end)

    def _name_at(self, at: int, end: int) -> re.Match[str] | None:
        """The `=` at the end of a line of base64 makes no name of it."""
        found = _NAME.match(self._text, at, end)
        if found and found["sign"] == "=" and found.end() == end and lookalikes.looks_made_up(found["name"]):
            return None
        return found

    def _assignments(self, at: int, end: int) -> Iterator[Span]:
        """As a shell reads the line: `A=1 reboot` and `A= reboot` are commands."""
        text = self._text
        while at < end:
            if named := self._name_at(at, end):
                at = named.end()
                while named["sign"] != "=" and text.startswith((" ", "\t"), at, end):
                    at += 1
                if _COMMAND.match(text[at : min(end, at + 200)]):
                    return
            opened = text.startswith(('"', "'"), at)  # and, if it is no word, closed on a later line
            word = _WORD.match(text, at, end) or (opened and _WORD.match(text, at + 1, end))
            if word and named:
                yield from self._literal(named["name"], *word.span(word.lastgroup or 0))
            elif word and lookalikes.looks_made_up(word[0]) and not re.search(r"[$\\]", word[0]):
                yield word.span(word.lastgroup or 0)
            elif not named:
                return
            joint = _JOINT.match(text, word.end() if word else at, end)
            if not joint or joint["comment"]:
                yield from self._made_up_words(joint.end() if joint else end, end)
                return
            at = joint.end()

    def _setting(self, at: int, end: int) -> Iterator[Span]:
        """A line of YAML, INI or TOML, or one with no name."""
        text, name = self._text, self._above
        if named := self._name_at(at, end):
            name, at = named["name"], end - len(text[named.end() : end].lstrip())
            self._above = name if text[at:end].rstrip() in ("", "|", ">", "|-", ">-", "[") else ""
        rest = _REST.match(text, at, end)
        value = rest[0].rstrip() if rest else ""
        if value.startswith(("{", "[")) or (value.startswith(('"', "'")) and value.count(value[0]) > 1):
            yield from self._data(name, at, end)
        elif named or not re.search(r"\s", value):
            yield from self._literal(name, at, at + len(value))
        elif not _runs(name):
            yield from self._made_up_words(at, end)

    def _data(self, name: str, at: int, end: int) -> Iterator[Span]:
        """JSON, or a list or a table within a line."""
        for found in _IN_DATA.finditer(self._text, at, end):
            group = next(each for each in ("double", "single", "word") if found[each] is not None)
            if found["names"] or found["key"] or self._text.startswith(" =", found.end()):
                name = found[group]
            elif group == "word" and found[0].startswith(("#", "$(", "`")):
                break
            else:
                yield from self._literal(name, *found.span(group))
        self._above = name if _runs(name) else ""

    def _made_up_words(self, start: int, end: int) -> Iterator[Span]:
        for word in re.finditer(r"[^\s;|&<>()`\"',]+", self._text[start:end]):
            if lookalikes.looks_made_up(word[0]):
                yield start + word.start(), start + word.end()

    def _literal(self, name: str, start: int, end: int) -> Iterator[Span]:
        """What the value spells out, unless it is a command. `$(...)` and `${NAME}` stay."""
        value = self._text[start:end]
        if name in self._may_run or _runs(name):
            return
        if value.isalnum():  # most are, and need none of the rest
            yield start, end
            return
        if found := _SUBSTITUTION.search(value):
            value = value[: found.start()]
        if _COMMAND.match(value[:200]) or lookalikes.is_command(_REFERENCE.sub("_", value)[:500]):
            return
        at = 0
        for cut, resume in [*(each.span() for each in _REFERENCE.finditer(value)), (len(value), 0)]:
            piece = value[at:cut].removesuffix("}") if at else value[:cut]
            if re.search(r"[^\W_]", piece):
                yield start + at, start + at + len(piece)
            at = resume


def _runs(name: str) -> bool:
    """Whether its value is run, or changes what is."""
    return _names_what_runs(name[-64:].strip("\"'"))


@lru_cache(maxsize=4096)
def _names_what_runs(name: str) -> bool:
    return variables.changes_what_runs(name) or bool(_RUNS.search("_".join(names.words_of(name))))


def _expanded_by_commands(text: str) -> set[str]:
    """The variables that may become part of a command, as in `eval "$CLEAN"`, perhaps by way of others."""
    lines = (line for line in text.split("\n") if "$" in line and not line.lstrip().startswith("#"))
    if all(_ONE_ASSIGNMENT.fullmatch(line) for line in lines):
        return set()
    return set(re.findall(r"\$\{?(\w+)", text))
