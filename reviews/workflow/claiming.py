"""After a yes: spending it once, and saying how it went."""

from itertools import compress
from typing import NamedTuple
from uuid import UUID

from audit import trail
from audit.db import rows
from audit.db.group_commit import group_commit
from audit.trail import Event
from reviews import access
from reviews.access import Principal
from reviews.agent_messages import MAY_HAVE_RUN, RUN_IS_STOPPED
from reviews.errors import Refused, invalid
from reviews.models import Request
from reviews.models.words import Kind, Status
from reviews.text import exact_json
from reviews.workflow import events
from reviews.workflow.repeats import flag_if_repeated

_CLAIMABLE = """claim = '' AND NOT EXISTS (
    SELECT 1 FROM reviews_run r
    WHERE r.session = reviews_request.session AND r.agent_id = reviews_request.agent_id AND r.stopped_by > ''
)"""


class _Change(NamedTuple):
    request: Request
    columns: dict[str, str]
    where: str
    event: Event


def claim(request_id: UUID | str, text: str, *, by: Principal) -> Request:
    request = access.get_request(by, request_id)
    if not request.proceed:
        raise _not_approved(request)
    if not request.claim:
        if request.has_lapsed and request.restored:
            raise Refused("already_claimed", MAY_HAVE_RUN)
        if request.has_lapsed:
            raise Refused("approval_lapsed", "This approval is too old to use. Ask again with a new key.")
        event = request.event(events.CLAIMED, by=by, data={"tool": request.tool})
        request = _change_once(request, {"claim": text}, event, by=by, where=_CLAIMABLE)
    if not request.claim:
        raise Refused("not_approved", RUN_IS_STOPPED)
    if request.claim != text:
        raise Refused("already_claimed", "This approval is spent: another run claimed it. Do not run it.")
    return request


def report_outcome(
    request_id: UUID | str, *, ok: bool, detail: str | None, by: Principal, selector: str | None = None
) -> Request:
    """Record how it went when it ran. The first report stands."""
    request = access.get_request(by, request_id)
    if selector and request.kind != Kind.HANDOFF:
        raise invalid({"selector": "Only the outcome of a handoff carries a selector."})
    if not request.proceed and (request.kind, request.status) != (Kind.HANDOFF, Status.DONE):
        raise _not_approved(request)
    if request.outcome_json or request.erased_at:
        return request
    outcome = {"ok": ok, "detail": detail} | ({"selector": selector} if selector else {})
    changes = {"outcome_json": exact_json.dumps(outcome)}
    if (detail or selector) and (masked := request.masked.adding("outcome", outcome)).secrets:
        changes["masked_json"] = masked.dumps()
    # The detail may quote the arguments, so it stays outside the chain with them.
    event = request.event(events.OUTCOME, by=by, data={"ok": ok})
    request = _change_once(request, changes, event, by=by, where="outcome_json = '' AND erased_at IS NULL")
    if not ok and request.session:
        flag_if_repeated(request)
    return request


def _change_once(
    request: Request, changes: dict[str, str], event: Event, *, by: Principal, where: str
) -> Request:
    """The request with these changes; or, if its row no longer meets `where`, as another call left it."""
    change = _Change(request, changes, where, event)
    if not group_commit(_write, change):
        return access.get_request(by, request.id)
    vars(request).update(changes)
    return request


def _write(wanted: list[_Change]) -> list[bool]:
    made = [bool(rows.update([each.request], each.columns, where=each.where)) for each in wanted]
    trail.append(each.event for each in compress(wanted, made))
    return made


def _not_approved(request: Request) -> Refused:
    return Refused("not_approved", f"This request is {request.status} and `proceed` is false. Do not run it.")
