"""After a yes: spending it once, and saying how it went."""

from uuid import UUID

from django.utils import timezone

from audit import trail
from audit.db.writing import write_transaction
from reviews import access
from reviews.access import Principal
from reviews.errors import Refused
from reviews.models import Request
from reviews.models.words import Kind, Status
from reviews.text import exact_json
from reviews.workflow import events


def claim(request_id: UUID | str, text: str, *, by: Principal) -> Request:
    with write_transaction():
        request = access.get_request(by, request_id)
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
        trail.append([request.event(events.CLAIMED, by=by, data={"tool": request.tool})])
    return request


def report_outcome(request_id: UUID | str, *, ok: bool, detail: str | None, by: Principal) -> Request:
    """Record how it went when it ran. The first report stands."""
    outcome = {"ok": ok, "detail": detail}
    seen = access.get_request(by, request_id) if detail else None  # to mask the detail outside the lock
    masked = seen and seen.masked.adding("outcome", outcome)
    with write_transaction():
        request = access.get_request(by, request_id)
        if not request.proceed and (request.kind, request.status) != (Kind.HANDOFF, Status.DONE):
            raise _not_approved(request)
        if not request.outcome_json and not request.erased_at:
            request.outcome_json = exact_json.dumps(outcome)
            if seen and masked and masked.secrets:
                is_current = seen.status == request.status
                request.set_masked(masked if is_current else request.masked.adding("outcome", outcome))
            request.save(update_fields=["outcome_json", "masked_json"])
            # The detail may quote the arguments, so it stays outside the chain with them.
            trail.append([request.event(events.OUTCOME, by=by, data={"ok": ok})])
    return request


def _not_approved(request: Request) -> Refused:
    return Refused("not_approved", f"This request is {request.status} and `proceed` is false. Do not run it.")
