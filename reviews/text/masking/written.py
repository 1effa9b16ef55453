"""Finding, in a command or a patch, the values that it writes into credentials files."""

import re
from collections import Counter
from collections.abc import Iterable

from reviews.text.masking.file_values import UNKNOWN, value_spans
from reviews.text.masking.finding import Span

_SEARCHED = 10**8  # characters, in looking for one call's values in its command


def written_values(command: str, written: Iterable[tuple[str, str]]) -> tuple[list[Span], list[str]]:
    """Where a command or a patch spells the values that it writes, and those whose place is in doubt."""
    search, spans, lines = _Search(command), list[Span](), Counter[tuple[str, str]]()
    for (path, text), times in Counter(written).items():
        text = text.rstrip("\n")
        values = value_spans(path, f"{text}\n")
        if values and 0 < len(places := search.places(text, times)) <= times:
            spans += [(at + start, at + end) for at in places for start, end in values]
            continue
        for start, end in values:
            lead = re.split(rf"[\n{UNKNOWN}]", text[max(start - 80, 0) : start])[-1]
            lines[lead, text[start:end]] += times
    in_doubt = []
    for (lead, value), times in lines.items():
        places = [at + len(lead) for at in search.places(lead + value, times)] or search.places(value, times)
        if 0 < len(places) <= times:  # one more could be a command, and not what is written
            spans += [(at, at + len(value)) for at in places]
        else:
            in_doubt.append(value)
    return spans, in_doubt


class _Search:
    def __init__(self, text: str) -> None:
        self._text, self._tries = text, _SEARCHED // max(len(text), 10_000)

    def places(self, piece: str, expected: int) -> list[int]:
        """Where it stands, and not as part of a word. It stops at one more than expected."""
        text, found, at = self._text, list[int](), -1
        while len(found) <= expected:
            self._tries -= 1
            if self._tries < 0:
                return []
            if (at := text.find(piece, at + 1)) < 0:
                break
            before, after = text[max(at - 2, 0) : at], text[at + len(piece) : at + len(piece) + 1]
            if not (re.search(r"(?<!\\)\w\Z", before) or after.isalnum()):
                found.append(at)
        return found
