"""Cutting text into the words that are indexed and searched for, the same way on both databases.

An id or address such as `A-1042` is its parts and each pair of neighbours. A search for it asks for the
pairs, so it does not find a text that only has "a" and "1042" somewhere.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, Japanese, Chinese: each sign is a part
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # their vowel signs are no letters to `\w`
_IGNORED = re.compile("[\u0300-\u036f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_PLAIN = str.maketrans(
    {"\xf8": "o", "\u0142": "l", "\u0111": "d", "\u0131": "i", "\xe6": "ae", "\u0153": "oe", "\u2019": "'"}
    | dict.fromkeys("\u2010\u2012\u2013\u2212", "-")
)
_RUN = re.compile(rf"[\w{_UNSPACED}{_INDIC}./@+'-]+")
_PART = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[{_INDIC}])+")
_LETTERS_THEN_NUMBER = re.compile(r"([a-z]{1,4})(\d{3,})")  # W5565470 is also found as 5565470
_WITH_THOUSANDS = re.compile(r"(?<![\w.,-])[1-9]\d{0,2}(?:,\d{3})+(?!\w)")
_WITH_CENTS = re.compile(r"(\d+)\.(\d\d?)\.?")
# No other thread runs during a search, so a long text is read in pieces. Each ends with a word, if one ends.
_PIECE = re.compile(r'.{1,32768}[^\s"]{0,32768}', re.DOTALL)


def words_in(text: str) -> Iterator[str]:
    """Everything that finds this text."""
    for run in _runs(_readings(text)):
        parts = _parts(run)
        yield from parts
        yield from map(" ".join, pairwise(parts))


def words_wanted(typed: str) -> list[tuple[str, ...]]:
    """What a text must have, to be found by what a person typed: one spelling of each word."""
    wanted: list[tuple[str, ...]] = []
    for run in _runs([_without_thousands_commas(typed)]):
        if amount := _WITH_CENTS.fullmatch(run):
            wanted.append(_spellings(*amount.groups()))
        else:
            parts = _parts(run)
            wanted += [(word,) for word in (map(" ".join, pairwise(parts)) if len(parts) > 1 else parts)]
    return list(dict.fromkeys(wanted))


def normalised(text: str) -> str:
    """Without case, accents and invisible characters."""
    if text.isascii():
        return text.lower()
    return _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_PLAIN)


def _without_thousands_commas(text: str) -> str:
    return _WITH_THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)


def _spellings(whole: str, cents: str) -> tuple[str, ...]:
    """A receipt says 900.00 or 19.50 where an agent sends 900 or 19.5."""
    endings = {cents.rstrip("0"), cents.rstrip("0") or "0", cents.ljust(2, "0")}
    return tuple(f"{whole} {ending}".strip() for ending in sorted(endings))


def _readings(text: str) -> Iterator[str]:
    """Each piece as it is written, and also without its thousands' commas if it has any."""
    for piece in _PIECE.findall(text):
        yield from dict.fromkeys((piece, _without_thousands_commas(piece)))


def _runs(texts: Iterable[str]) -> Iterator[str]:
    """What stands between spaces and punctuation, each once."""
    seen = set()
    for text in texts:
        for run in _RUN.findall(normalised(text)):
            if run not in seen:
                seen.add(run)
                yield run


def _parts(run: str) -> list[str]:
    if run.isascii() and run.isalpha():  # most are, and are spared the rest
        return [run]
    parts: list[str] = []
    for part in _PART.findall(run):
        parts += found.groups() if (found := _LETTERS_THEN_NUMBER.fullmatch(part)) else [part]
    return parts
