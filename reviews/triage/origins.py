"""Where the run got each id and recipient of a call, found in what it has been told. It uses no model."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from reviews.inspection.shell.options import named
from reviews.text.masking.names import is_prose, words_of
from reviews.triage.arguments import Node, Role, leaves
from reviews.triage.words import Source

MOST_VALUES = 200
_LONGEST_VALUE = 300
_END = "\x00"  # of a piece of text
_MAIL_ADDRESS = re.compile(r"(?<![\w.+'%=-])[\w.+'%=-]++@[\w-]++(?:\.[\w-]++)+")
_URL = re.compile(r"(?i)[a-z][a-z0-9+]{1,15}://(?:[^/?#\\\s]*@)?(?P<host>[^/?#\\:\s]+)\S*")
_NUMBER = re.compile(r"(?=(?:\D*\d){3})[a-z0-9 ()-]+")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?|\d\d?:\d\d\S*|\d\d?/\d\d?/\d{2,4}")
# An argument whose name ends so describes something, or is the agent's own to choose.
_NAMES_NOTHING = named(
    "type kind status date time format mode version path file filename folder branch model template"
)
_OF_A_POSTAL_ADDRESS = frozenset(["address1", "address2", "street", "line1", "line2"])


class Told(NamedTuple):
    """One entry of a run's history."""

    tool: str | None  # None for the words of its user or operator
    text: str


class Traced(NamedTuple):
    arg: str
    value: str
    is_recipient: bool
    source: Source
    tool: str | None = None
    text: str = ""  # in which it was found
    at: int = 0  # about where


def trace(args: Mapping[str, Any], history: Sequence[Told]) -> list[Traced]:
    """Past MOST_VALUES nothing is looked for, and so nothing is trusted."""
    wanted = [(node.path, *each) for node in leaves(args) for each in _values_in(node)]
    said = _Pieces([(None, [each.text]) for each in history if each.tool is None and wanted])
    results = _Pieces(
        [(each.tool, _fields(each.text)) for each in history if each.tool is not None and wanted]
    )
    found: dict[str, tuple[Source, _Place]] = {}
    for _, value, _ in sorted(wanted, key=lambda each: not each[2]):
        if value not in found and len(found) < MOST_VALUES:
            found[value] = _find(value, said, results)
    unsought = Source.NOWHERE, _Place(None, f"Not looked for: the call has over {MOST_VALUES} such values.")
    return [
        Traced(arg, value, is_recipient, source, *place)
        for arg, value, is_recipient in wanted
        for source, place in [found.get(value, unsought)]
    ]


def _values_in(node: Node) -> Iterator[tuple[str, bool]]:
    """The ids and recipients that it holds, and whether each is a recipient."""
    if isinstance(node.value, bool) or not isinstance(node.value, str | int):
        return
    value, role, own_name = str(node.value).strip(), node.role, node.name.rpartition(".")[2][-64:]
    words = words_of(own_name)
    if not value or is_prose(own_name) or _NAMES_NOTHING.intersection(words[-1:]):
        return
    is_postal = _OF_A_POSTAL_ADDRESS.intersection(words) or "address" in words_of(node.name[-128:])
    if role is Role.RECIPIENT and not _URL.fullmatch(value) and _MAIL_ADDRESS.search(value):
        yield from ((address, True) for address in _addresses(value))
    elif role is Role.RECIPIENT or is_postal or _URL.fullmatch(value) or _MAIL_ADDRESS.fullmatch(value):
        yield value, True
    elif role is Role.ID and not _MOMENT.fullmatch(value):
        is_named_so = {"id", "ids", "uuid", "guid", "sku"}.intersection(words[-1:])
        if is_named_so or any(map(str.isdigit, value[:_LONGEST_VALUE])):
            yield value, False


def _addresses(listed: str) -> Iterator[str]:
    """Of `Ann <ann@example.com>, bo@example.com`. What is no plain address beside them is a recipient too."""
    yield from dict.fromkeys(_MAIL_ADDRESS.findall(listed))
    yield from (word for word in _MAIL_ADDRESS.sub(" ", listed).split() if "@" in word)


def _fields(result: str) -> list[str]:
    """The keys and values of a structured result. Any other is one piece."""
    try:
        todo, fields = [json.loads(result, parse_int=str, parse_float=str)], []
    except (ValueError, RecursionError):
        return [result.strip()]
    for value in todo:
        if isinstance(value, str):
            fields.append(value)
        elif isinstance(value, dict):
            fields += value
            todo += value.values()
        elif isinstance(value, list):
            todo += value
    return fields


class _Place(NamedTuple):
    tool: str | None = None
    text: str = ""
    at: int = 0


def _find(value: str, said: "_Pieces", results: "_Pieces") -> tuple[Source, _Place]:
    url = _URL.fullmatch(value)
    forms = [value, url["host"]] if url else [value]
    needles = [
        _Needle(text) for form in forms if 0 < len(text := form.lower().lstrip("#+")) <= _LONGEST_VALUE
    ]
    for source, look in (
        (Source.USER, said.containing),
        (Source.RECORD, results.equal_to),
        (Source.TEXT, results.containing),
    ):
        for needle in needles:
            if place := look(needle):
                return source, place
    return Source.NOWHERE, _Place()


def _squeezed(text: str) -> str:
    """Equal wherever a needle could match, so that a quick search can rule most text out."""
    for filler in " \t\r\n\u00a0-()#+":
        text = text.replace(filler, "")
    return text


@dataclass
class _Needle:
    text: str

    @cached_property
    def squeezed(self) -> str:
        return _squeezed(self.text)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Matches it whole: not C-88 in C-881, nor ann@example.com in jo.ann@example.com."""
        if _NUMBER.fullmatch(self.text):
            first, rest = (
                self.squeezed[0],
                "".join(f"[ \u00a0()-]{{0,3}}{each}" for each in self.squeezed[1:]),
            )
        else:
            first, rest = self.text[0], r"\s+".join(map(re.escape, re.split(r"\s+", self.text[1:])))
        before = r"\w[-+]|\d\." if self.text[0].isdigit() and "@" not in self.text else r"\w[-+.']"
        alone = rf"(?<!\w.)(?<!(?:{before}).)" if first.isalnum() else ""
        # It starts with a plain character, which the search can skip to.
        return re.compile(rf"{re.escape(first)}{alone}{rest}(?!\w|[-.@]\w)")


class _Pieces:
    """Many texts, searched as one."""

    def __init__(self, by_tool: list[tuple[str | None, list[str]]]) -> None:
        self._tools = [tool for tool, _ in by_tool]
        self._ends = list(accumulate(len(pieces) for _, pieces in by_tool))
        self._pieces = [piece.replace(_END, " ") for _, pieces in by_tool for piece in pieces]
        self._joined = _END.join(["", *self._pieces, ""]).lower()
        self._squeezed = _squeezed(self._joined)

    def containing(self, needle: _Needle) -> _Place | None:
        if needle.squeezed not in self._squeezed or not (found := needle.pattern.search(self._joined)):
            return None
        start = self._joined.rfind(_END, 0, found.start())
        return self._place(self._joined.count(_END, 0, start), found.start() - start - 1)

    def equal_to(self, needle: _Needle) -> _Place | None:
        whole, start, number = f"{_END}{needle.squeezed}{_END}", 0, 0
        while (found := self._squeezed.find(whole, start)) >= 0:
            number += self._squeezed.count(_END, start, found)
            piece = self._pieces[number].lower().strip()
            if piece == needle.text or needle.pattern.fullmatch(piece.lstrip("#+(")):
                return self._place(number, 0)
            start, number = found + 1, number + 1
        return None

    def _place(self, number: int, at: int) -> _Place:
        return _Place(self._tools[bisect_right(self._ends, number)], self._pieces[number], at)
