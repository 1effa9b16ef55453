"""Finding the secrets in a text: by shape, by program, and after a name that announces one."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TypeVar

from reviews.text.masking import lookalikes, source_code
from reviews.text.masking.names import hints_at_a_secret, is_secret_name
from reviews.text.masking.shapes import BY_PROGRAM, BY_SHAPE, PIPED_TO_A_PROMPT

Span = tuple[int, int]
T = TypeVar("T")

_NAME_ENDS = (
    "pass", "pw", "secret", "token", "credential", "auth", "cookie", "key", "pin", "otp", "cv", "ssn",
    "card_number", "psk",
)  # fmt: skip
_HINTS = [
    "sudo -s",
    "(",
    "securestring",
    *_NAME_ENDS,
    *(hint for hints in (*BY_SHAPE, *BY_PROGRAM) for hint in hints),
]
_ANY_HINT = re.compile("|".join(map(re.escape, _HINTS)))
_SHORT = 2000  # up to here one search for every hint is quicker than a search for each
_LONG = 2**20  # only background can be longer
_PIECE, _OVERLAP = 2**17, 2**14  # any secret lies whole in some piece, with its name

_QUOTE = r"\\?[\"']"
_NAME_START = re.compile(r"[\w.-]*")  # matched on the reversed text
_NAME_END = {
    end: re.compile(
        rf"{end}[\w-]{{0,24}}+(?:(?P<assigned>(?:{_QUOTE}\]?)?"
        r"(?:: ?[\w[\]]{2,20}(?: \| None)? =|[ \t]{0,20}(?:=>|:=|[:=]| \?=))"
        r"(?![=:])[ \t]{0,40})|(?P<paired>"
        rf"(?:{_QUOTE})?[\s,]{{1,40}}(?:--|{_QUOTE})?value(?:{_QUOTE})?[ \t]?[:= ][ \t]?)"
        rf"|(?P<listed>{_QUOTE}, ?(?={_QUOTE}))|(?P<tagged>\"?>)"
        r"|(?P<spaced>[ \t]{1,8}(?:\\\n[ \t]{0,40})?)|(?P<in_code>(?=[(\[{?.,<\"':])))"
    )
    for end in _NAME_ENDS
}
_SETS_A_VALUE = re.compile(
    r"(?:\b(?:ENV|setx?|setenv|config|configure set|proxy_set_header)(?: -+\w+)*|\blogin \S+)\s+\S*$"
)
_CMDLET = re.compile(r"[A-Za-z]+-[A-Za-z]+")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z-]{1,20} +(?=[\w$])")
_NEXT_LINE = re.compile(r"(?:[|>][-+]?)?\r?\n[ \t]+(?=[^\s:]+[ \t\r]*(?:\n|\Z))")
_STRING_START = re.compile(r"[bru]?(?:\"\"(?=\")|''(?='))|[bru](?=[\"'])|`(?=[\w-]{8,}`)")
_DEFAULT = re.compile(r"[-=]|(?![?+]|[\d:]+\})")  # after `${NAME:`, in a shell or in Spring
_JOINT = re.compile(r"[;&|()<>]+ ?")
_QUOTED = re.compile(r"""'([^'\n]{0,4096})'|"((?:[^"\\\n]|\\.){0,4096})"|\\"([^"\\\n]{0,4096})\\\"""")
_BARE = re.compile(r"(?:[^\s\"'`;|&<>(){}\[\],\\$]|\$(?![({])|,(?!\s|$|[\"']|[\w-]+[=:]))++")
_COOKIE = re.compile(r" ?[\w.-]{1,80}=([\w.%+/=:-]{1,4096});?")
_STRINGS = re.compile(r"""(?<!\S)(?:#|//)[^\n]*|\\.|'[^']*'|"(?:[^"\\]|\\.)*\"""", re.DOTALL)


def secret_spans(text: str) -> list[Span]:
    """Where the secrets are, in order and without overlaps."""
    if len(text) < 6:
        return []
    found = _spans_in(text) if len(text) <= _LONG else _spans_in_pieces(text)
    spans: list[Span] = []
    for start, end in sorted(found, key=lambda span: (span[0], -span[1])) if found else ():
        if spans and start < spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans


def _spans_in(text: str) -> list[Span]:
    lowered = text.encode("ascii", "replace").lower().decode()  # unlike `str.lower`, it keeps every position
    if len(text) < _SHORT and not _ANY_HINT.search(lowered):
        return []
    return list(_Scan(text, lowered).spans())


def _spans_in_pieces(text: str) -> list[Span]:
    """No other thread runs during a search, so each is kept short."""
    return [
        (at + start, at + end)
        for at in range(0, len(text), _PIECE)
        for start, end in _spans_in(text[at : at + _PIECE + _OVERLAP])
    ]


class _Scan:
    def __init__(self, text: str, lowered: str) -> None:
        self._text, self._lowered = text, lowered
        self._read_up_to = 0

    def spans(self) -> Iterator[Span]:
        for pattern in self._hinted(BY_SHAPE):
            yield from (found.span(found.lastindex or 0) for found in pattern.finditer(self._text))
        for program, before_secret in self._hinted(BY_PROGRAM):
            for command in program.finditer(self._text):
                for found in before_secret.finditer(self._text, *command.span()):
                    yield from self._value(found.end())
        for found in PIPED_TO_A_PROMPT.finditer(self._text) if "|" in self._text else ():
            yield from self._value(found.end())
        for at in source_code.passed_strings(self._lowered):
            yield from self._string(at)
        for end, pattern in _NAME_END.items():
            self._read_up_to = 0
            for found in pattern.finditer(self._lowered) if end in self._lowered else ():
                if found.start() >= self._read_up_to:  # a name inside a value is part of that value
                    yield from self._after_name(found)

    def _hinted(self, table: dict[tuple[str, ...], T]) -> list[T]:
        return [pattern for hints, pattern in table.items() if any(hint in self._lowered for hint in hints)]

    def _after_name(self, found: re.Match[str]) -> Iterator[Span]:
        form, at = found.lastgroup or "", found.end()
        before = self._text[max(found.start() - 100, 0) : found.start()]
        stem = _NAME_START.match(before[::-1])[0][::-1]  # type: ignore[index]
        name = stem + self._text[found.start() : found.start(form)]
        before = before.removesuffix(stem)
        is_secret = is_secret_name(name)
        if not is_secret and not hints_at_a_secret(name):
            return
        in_code = source_code.string_after(name, self._text, found.start(form), before)
        if in_code and not (form == "assigned" and in_code[0] == at):
            start, is_sure = in_code
            yield from self._string(start) if is_sure and is_secret else self._made_up(self._value(start))
        if not is_secret:
            if form in ("assigned", "paired"):
                yield from self._made_up(self._value(at))
        elif form == "assigned":
            yield from self._assigned(name, found[form], at, before)
        elif form == "paired" or (form == "tagged" and before.endswith(("<", '="'))):
            yield from self._value(at)
        elif form == "listed" and before.rstrip("\\\"'").endswith(("(", "[")):
            values = self._value(at)
            yield from (span for span in values if lookalikes.is_distinctive(self._text[slice(*span)]))
        elif (
            form == "spaced" and not self._text.startswith("-", at) and self._takes_a_value(name, before, at)
        ):
            yield from (
                span for span in self._value(at) if not lookalikes.is_keyword(self._text[slice(*span)])
            )

    def _string(self, at: int) -> Iterator[Span]:
        return (span for span in self._value(at) if not lookalikes.is_label(self._text[slice(*span)]))

    def _made_up(self, spans: Iterator[Span]) -> Iterator[Span]:
        return (span for span in spans if lookalikes.looks_made_up(self._text[slice(*span)]))

    def _takes_a_value(self, name: str, before: str, at: int) -> bool:
        """Whether the next word is the name's value, as after an option, and not just the next word."""
        in_sql = name.lower() == "password" and self._text.startswith("'", at)
        in_redis = name in ("requirepass", "masterauth")
        is_option = name.startswith("--") or (name.startswith("-") and not re.match(r"-p(?!ass|wd)", name))
        return is_option or in_sql or in_redis or bool(_SETS_A_VALUE.search(before))

    def _assigned(self, name: str, sign: str, at: int, before: str) -> Iterator[Span]:
        text = self._text
        if name.lower().endswith("cookie") and _COOKIE.match(text, at):
            while pair := _COOKIE.match(text, at):
                yield pair.span(1)
                at = self._read_up_to = pair.end()
            return
        if sign.startswith("=") and sign != sign.rstrip() and name.isupper():
            return  # to a shell, `TOKEN= reboot` is a command
        if sign == ":" and before.endswith("${"):
            if default := _DEFAULT.match(text, at):
                yield from self._string(default.end())
            return
        if name == "PASS" and sign.startswith(":"):
            return  # a test's result
        if (skipped := _NEXT_LINE.match(text, at) if ":" in sign else None) or (
            skipped := _STRING_START.match(text, at)
        ):
            values = self._value(skipped.end())
            yield from values if text[skipped.end()] in "\"'" else self._made_up(values)
            return
        scheme = _SCHEME.match(text, at) if name.lower().endswith("authorization") else None
        for start, end in self._value(scheme.end() if scheme else at):
            is_code = start == at and self._is_code_or_prose(
                name, sign, (start, end), before.rpartition("\n")[2]
            )
            value = text[start:end]
            if not (is_code or lookalikes.is_keyword(value) or lookalikes.is_description(name, value)):
                yield start, end

    def _is_code_or_prose(self, name: str, sign: str, span: Span, line_so_far: str) -> bool:
        """Whether a value without quotes is only the next word of a program or a sentence."""
        value, following = self._text[slice(*span)], self._text[span[1] : span[1] + 2]
        if following[:1] in ("(", "[") and value[-1].isalpha() and not self._is_made_up_at(span[1] + 1):
            return True
        if line_so_far.lower().endswith(("$", "$env:")) and _CMDLET.fullmatch(value):
            return True  # PowerShell runs it
        if sign == "=" and (name.isupper() or name.startswith("-")) and following[:1] not in (",", ")"):
            return False  # a variable of the environment, or an option
        is_word = value.replace("_", "").isalpha() and value.isascii()
        if is_word and (following[:1] in (",", ")", "}") or following in (";", ";\n")):
            return True
        is_password = "pass" in name.lower()
        if ":" in sign and "=" not in sign:
            goes_on = following[:1] == " " and following[1:].isalpha() and "-" not in name
            # As in "invalid token: expired".
            is_said_of_it = not is_password and line_so_far.rstrip()[-1:].isalpha()
            is_typed = value[0].isupper() or following.strip()[:1] in (",", ")", "}")
            return (is_word and (goes_on or is_said_of_it)) or (lookalikes.is_variable(value) and is_typed)
        in_a_program = sign.startswith(" ") and (line_so_far != "" or "." in name or not is_password)
        return (
            lookalikes.is_variable(value)
            or (is_word and in_a_program)
            or bool(re.search("/.*/[gi]?$", value))
        )

    def _is_made_up_at(self, at: int) -> bool:
        return bool(
            (bare := _BARE.match(self._text, at)) and lookalikes.looks_made_up(bare[0]) and "/" not in bare[0]
        )

    def _value(self, at: int) -> Iterator[Span]:
        """The value that begins here, quoted or bare, if it can be a secret."""
        text = self._text
        quoted = _QUOTED.match(text, at)
        if quoted and self._is_all_data(quoted):
            start, end = quoted.span(quoted.lastindex or 0)
        elif bare := _BARE.match(text, quoted.start(quoted.lastindex or 0) if quoted else at):
            start, end = bare.start(), bare.start() + len(bare[0].rstrip(".:?"))
        else:
            return
        value, self._read_up_to = text[start:end], end
        is_call = quoted and text.startswith(("('", '("'), end)  # code, kept in a string to be run
        if (
            len(value) > 2
            and not is_call
            and not lookalikes.is_reference(value)
            and not lookalikes.is_place(value)
        ):
            yield start, end
        # A password can hold what is syntax to a shell. That stays in view, and only a random rest is masked.
        while (joint := _JOINT.match(text, end)) and self._is_made_up_at(joint.end()):
            start, end = _BARE.match(text, joint.end()).span()  # type: ignore[union-attr]
            self._read_up_to = end
            yield start, end

    def _is_all_data(self, quoted: re.Match[str]) -> bool:
        """In `echo 'token=';reboot;echo ''`, what seems to be a quoted value is a command."""
        value = quoted[quoted.lastindex or 0]
        if not lookalikes.SHELL_SYNTAX.search(value):
            return True
        return not lookalikes.is_command(value) and quoted.start() in self._opening_quotes

    @cached_property
    def _opening_quotes(self) -> set[int]:
        """Where strings begin, and strings within those, such as JSON's inside a shell's."""
        outer = [found for found in _STRINGS.finditer(self._text) if found[0][0] in "\"'"]
        inner = (
            found.start()
            for string in outer
            for found in _STRINGS.finditer(self._text, string.start() + 1, string.end() - 1)
        )
        return {*(found.start() for found in outer), *inner}
