"""What the index holds of a request: a term for each masked word, and one for each value of a filter.

A term is a keyed digest. Both databases keep deleted terms in their index files for a long time, where
the words themselves would outlast retention.
"""

import hashlib
from collections.abc import Iterator
from datetime import UTC, date, timedelta
from functools import cache
from typing import Any

from django.conf import settings

from reviews.models import Request
from reviews.search.words import normalised, words_in
from reviews.text import exact_json
from reviews.text.masked_content import UNMASKED
from reviews.text.stand_ins import STAND_IN

MOST_WORDS = 50_000  # of one request. It bounds a write, and a tsvector holds 1 MB at most
RAN, FAILED = "ran", "failed"  # outcomes beside the statuses
_VERSION = 3  # raise it when a request's terms change, and every installation indexes afresh


def term(kind: str, value: object = "") -> str:
    digest = _keyed(settings.SECRET_KEY).copy()
    digest.update(f"{kind}:{value}".encode())
    return digest.hexdigest()


@cache
def _keyed(secret: str) -> hashlib.blake2s:
    return hashlib.blake2s(key=hashlib.sha256(f"search:{secret}".encode()).digest(), digest_size=6)


def recipe() -> str:
    """Differs once stored terms are of no more use: under another version, or another secret key."""
    return term("version", _VERSION)


def terms_of(request: Request) -> list[str]:
    """An erased request keeps only what the filters go by, as its row does."""
    day = request.created_at.astimezone(UTC).date().isoformat()
    people = (request.first_approver, request.decided_by, request.granted_by)
    terms = [
        term("any"),
        term("agent", request.agent_id),
        term("group", request.group),
        term("tool", normalised(request.tool)),
        term("outcome", request.status),
        *(term("date", period) for period in (day[:4], day[:7], day)),
        *(term("person", normalised(name)) for name in people if name),
    ]
    if request.erased_at:
        return terms
    if outcome := request.outcome:
        terms.append(term("outcome", RAN if outcome["ok"] else FAILED))
    words: dict[str, None] = {}
    for word in words_in("\n".join(_texts(_searchable(request)))):
        words[word] = None
        if len(words) == MOST_WORDS:
            break
    return terms + [term("word", word) for word in words]


def _searchable(request: Request) -> list[Any]:
    """What is short and what people wrote come first, so that the limit never cuts it."""
    asked = {name: value for name, value in request.shown("asked").items() if name not in UNMASKED}
    asked["context"], reply = request.context(masked=True), request.shown("reply")
    return [
        [str(request.id), request.tool, request.session, request.agent.name, *request.correlation.values()],
        [request.first_approver, request.decided_by, request.inspection and request.inspection.headline],
        [reply.get("first_comment"), reply.get("comment"), reply.get("answer"), asked.pop("summary", None)],
        request.shown("edited_args"),
        _of_a_routine_call(args)
        if (args := request.shown("proposed_args")) and request.is_abridged
        else args,
        [
            list(value.values()) if name in ("flag", "notice", "handoff") else value
            for name, value in asked.items()
        ],
        reply.get("steps"),
        (request.shown("outcome") or {}).get("detail"),
    ]


def _of_a_routine_call(args: dict[str, Any]) -> list[str]:
    """Without the arguments' names, and the sizes and digests that stand for contents."""
    return [STAND_IN.sub("", text) for text in _texts(list(args.values()))]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from value
        yield from _texts(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif value is not None:
        yield exact_json.dumps(value)


def date_terms(first: date, last: date) -> list[str]:
    """The fewest years, months and days that cover both dates and all between."""
    terms, day = [], first
    while day <= last:
        next_year, next_month = date(day.year + 1, 1, 1), (day.replace(day=1) + timedelta(32)).replace(day=1)
        if (day.month, day.day) == (1, 1) and next_year - timedelta(1) <= last:
            length, following = 4, next_year
        elif day.day == 1 and next_month - timedelta(1) <= last:
            length, following = 7, next_month
        else:
            length, following = 10, day + timedelta(1)
        terms.append(term("date", day.isoformat()[:length]))
        day = following
    return terms
