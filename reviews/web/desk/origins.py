"""Where each id and recipient came from, as the card lists it."""

import re
from dataclasses import dataclass
from typing import Any

from django.utils.html import format_html
from django.utils.safestring import SafeString

from reviews.models import Request
from reviews.text.wording import origin_in_words
from reviews.triage.words import Source
from reviews.web.desk import readable
from reviews.web.desk.drafts.formats import Formats

_MOST = 400


@dataclass(frozen=True)
class Line:
    label: str
    value: str
    words: str
    passage: SafeString | None
    is_doubtful: bool


def lines(item: Request) -> list[Line]:
    """The doubtful first, and recipients before ids."""
    formats, found = Formats(item), {}
    for each in sorted(item.origins, key=_order)[:_MOST]:
        label, value, source = formats.label(formats.at(each["arg"])), each["value"], Source(each["from"])
        # A record's passage is only the value again.
        passage = _passage(each["excerpt"], value) if source in (Source.USER, Source.TEXT) else None
        found[label, value] = Line(label, value, origin_in_words(each), passage, source.is_doubtful)
    return list(found.values())


def _order(origin: dict[str, Any]) -> tuple[bool, bool]:
    return not Source(origin["from"]).is_doubtful, not origin["is_recipient"]


def _passage(excerpt: str | None, value: str) -> SafeString:
    text = (excerpt or "").replace(" ⏎ ", " ")
    if not (found := re.search(re.escape(value), text, re.IGNORECASE)):
        return readable.text(text)
    parts = text[: found.start()], found[0], text[found.end() :]
    return format_html("{}<mark>{}</mark>{}", *map(readable.text, parts))
