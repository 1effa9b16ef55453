"""Decided requests as JSON Lines, to learn from: what was proposed, what was said of it, and what ran."""

from collections.abc import Iterator
from typing import Any

from django.db.models import OuterRef, Subquery

from reviews import access
from reviews.access import Principal
from reviews.models import Request, RunMessage
from reviews.models.words import Kind
from reviews.representation import for_person
from reviews.search import finding
from reviews.search.finding import Query
from reviews.text import exact_json

FOUND_AT_A_TIME = 200
_ROWS_IN_MEMORY = 10  # one can run to megabytes
_PIECE = 2**18  # characters
_AS_IN_THE_API = """id url agent session correlation kind tool summary effective_risk why created_at
    proposed_args origins at_stake revises status proceed decided_by granted_by first_approval decided_at
    comment answer claimed outcome"""
_AS_SENT = ("current", "question", "options", "handoff")
# JSON may hold these as they are, but some readers end a line at them.
_LINE_BREAKS = ("\x85", "\u2028", "\u2029")


def json_lines(who: Principal, query: Query) -> Iterator[str]:
    """The file's text in pieces, newest first. No cursor stays open between them."""
    piece = ""
    for request in _decided(who, query):
        line = exact_json.dumps(_record(who, request))
        for character in _LINE_BREAKS:
            line = line.replace(character, f"\\u{ord(character):04x}")
        piece += f"{line}\n"
        if len(piece) >= _PIECE:
            yield piece
            piece = ""
    if piece:
        yield piece


def _decided(who: Principal, query: Query) -> Iterator[Request]:
    # A call that went through by itself leaves its task with the run.
    run = access.runs(who).filter(agent=OuterRef(OuterRef("agent")), session=OuterRef(OuterRef("session")))
    prompts = RunMessage.objects.filter(
        run=Subquery(run.values("id")), sender="", at__lte=OuterRef("created_at")
    )
    whole = access.requests(who).select_related("agent")
    whole = whole.annotate(prompt=Subquery(prompts.order_by("-id").values("text")[:1]))
    for page in finding.pages(who, query, FOUND_AT_A_TIME):
        ids = [row.id for _, row in page if not row.is_pending and row.kind not in (Kind.FLAG, Kind.NOTICE)]
        for start in range(0, len(ids), _ROWS_IN_MEMORY):
            some = ids[start : start + _ROWS_IN_MEMORY]
            found = whole.in_bulk(some)
            yield from (found.pop(each) for each in some if each in found)


def _record(who: Principal, request: Request) -> dict[str, Any]:
    shown, asked, is_erased = for_person(request), request.shown("asked"), bool(request.erased_at)
    seen = access.requests(who)
    after = access.next_version(seen.for_lists(), request)
    has_run = request.proceed and bool(request.claim or request.outcome)
    return {
        **{name: shown[name] for name in _AS_IN_THE_API.split()},
        **{name: asked.get(name) for name in _AS_SENT},
        "task": None if is_erased else request.task or vars(request)["prompt"],
        "context": request.context(masked=True),
        "ran_args": shown["args"] if has_run else None,
        "edited_args": request.shown("edited_args"),
        "earlier_versions": [
            _as_version_of(request, each) for each in access.earlier_versions(seen, request)
        ],
        "next_version": after and str(after.id),
        "feedback": request.feedback or None,
        "abridged": request.is_abridged,
        "erased": is_erased,
    }


def _as_version_of(request: Request, earlier: Request) -> dict[str, Any]:
    """Under the later request's markers, so that equal markers stand for equal secrets."""
    return {
        "id": str(earlier.id),
        "proposed_args": None if earlier.erased_at else request.masked_alike(earlier),
        "decided_by": earlier.decided_by,
        "comment": request.masked.renumbered(earlier.shown("reply").get("comment"), earlier.masked),
        "erased": bool(earlier.erased_at),
    }
