"""After a yes: spending it once, and saying how it went."""

from uuid import UUID

from django.utils import timezone

from audit import trail
from audit.writing import write_transaction
from reviews.errors import Refused
from reviews.models import Agent, Request
from reviews.models.words import Kind, Status
from reviews.text import exact_json
from reviews.workflow import events
from reviews.workflow.closing import find


def claim(request_id: UUID | str, text: str, *, by: Agent) -> Request:
    with write_transaction():
        request = find(request_id, agent=by)
        if not request.proceed:
            raise _not_approved(request)
        if request.claim == text:
            return request
        if request.claim:
            raise Refused("already_claimed", "This approval is spent: another run claimed it. Do not run it.")
        if request.claim_by and request.claim_by < timezone.now():
            raise Refused("approval_lapsed", "This approval is too old to use. Ask again with a new key.")
        request.claim = text
        request.save(update_fields=["claim"])
        trail.append([request.event(events.CLAIMED, by=by.actor, data={"tool": request.tool})])
    return request


def report_outcome(request_id: UUID | str, *, ok: bool, detail: str | None, by: Agent) -> Request:
    """The first report stands."""
    with write_transaction():
        request = find(request_id, agent=by)
        if not request.proceed and (request.kind, request.status) != (Kind.HANDOFF, Status.DONE):
            raise _not_approved(request)
        if not request.outcome_json and not request.erased_at:
            request.outcome_json = exact_json.dumps({"ok": ok, "detail": detail})
            request.save(update_fields=["outcome_json"])
            # The detail may quote the arguments, so it stays outside the chain with them.
            trail.append([request.event(events.OUTCOME, by=by.actor, data={"ok": ok})])
    return request


def _not_approved(request: Request) -> Refused:
    return Refused("not_approved", f"This request is {request.status} and `proceed` is false. Do not run it.")
