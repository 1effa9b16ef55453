"""Speaking to a run, stopping it and resuming it, from the board, its page or a card."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from reviews import access
from reviews.errors import Refused
from reviews.intake.runs import LONGEST_MESSAGE
from reviews.models import Run
from reviews.models.people import Role
from reviews.web.desk import card
from reviews.web.sessions.on_card import stopped_run
from reviews.web.signed_in import SignedIn, principal, requires
from reviews.workflow import messages, runs


@require_POST
@requires(Role.REVIEWER)
def send_message(request: SignedIn, run_id: UUID) -> HttpResponse:
    run = access.get_run(principal(request), id=run_id)
    _speak(request, run, "text")
    return _done(request, run)


@require_POST
@requires(Role.REVIEWER)
def stop(request: SignedIn, run_id: UUID) -> HttpResponse:
    run = access.get_run(principal(request), id=run_id)
    runs.stop(run, by=principal(request))
    return _done(request, run)


@require_POST
@requires(Role.REVIEWER)
def resume(request: SignedIn, run_id: UUID) -> HttpResponse:
    run = access.get_run(principal(request), id=run_id)
    runs.resume(run, by=principal(request))
    return _done(request, run)


@require_POST
@requires(Role.REVIEWER)
def reply(request: SignedIn, request_id: UUID) -> HttpResponse:
    """The flag stays up: its agent clears it when it goes on, and until then it does still wait."""
    item = access.get_request(principal(request), request_id)
    try:
        if not (item.is_pending and (run := stopped_run(principal(request), item))):
            raise Refused("conflict", "This no longer waits for an answer, so nothing was sent.")
        _speak(request, run, "answer")
    except Refused as refusal:
        if refusal.code == "forbidden":
            raise
        return card.respond(request, item, status=refusal.status, typed=request.POST, problem=refusal.detail)
    return card.respond(request, item) if request.htmx else redirect(item)


def _speak(request: SignedIn, run: Run, field: str) -> None:
    text = request.POST.get(field, "").replace("\r\n", "\n").replace("\x00", "").strip()
    if not text:
        raise Refused("invalid", "Write a message first.")
    if len(text) > LONGEST_MESSAGE:
        raise Refused(
            "invalid", f"A message takes {LONGEST_MESSAGE:,} characters. This one has {len(text):,}."
        )
    messages.speak(run, text, by=principal(request))


def _done(request: SignedIn, run: Run) -> HttpResponse:
    return HttpResponse(status=204) if request.htmx else redirect(run)
