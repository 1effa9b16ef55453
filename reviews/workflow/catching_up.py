"""What a coding agent's hook settled by itself, since no answer reached it, and tells us afterwards."""

from contextlib import suppress

from audit import trail
from audit.db.writing import write_transaction
from audit.models import Entry, canonical, iso
from audit.trail import Event
from reviews import access
from reviews.access import Principal
from reviews.errors import Refused
from reviews.inspection import Effect
from reviews.intake.bodies import Submission
from reviews.intake.drafting import draft
from reviews.intake.runs import AbandonedCall, OfflineCall
from reviews.models import Request, Run
from reviews.policy import store
from reviews.workflow import events, messages
from reviews.workflow.claiming import claim, report_outcome
from reviews.workflow.closing import withdraw
from reviews.workflow.limits import spend_post


def abandon(call: AbandonedCall, *, by: Principal) -> bool:
    """Whether anything was left to do."""
    keyed = access.requests(by, by_other_index=True).filter(
        session=call.session, key__in=call.keys, key__gt=""
    )
    waiting = list(keyed.pending().values_list("id", flat=True))
    for request_id in waiting:
        with suppress(Refused):  # A decision was quicker.
            withdraw(request_id, by=by)
    requests = list(keyed.select_related("agent").order_by("created_at"))
    if not (call.claim and requests) or requests[-1].claim not in ("", call.claim):
        return bool(waiting)
    unspent = [each for each in requests if each.proceed and not each.outcome_json]
    for request in unspent:
        with suppress(Refused):  # Then nobody else can claim it either.
            claim(request.id, call.claim, by=by)
        if access.get_request(by, request.id).claim in ("", call.claim):
            report_outcome(request.id, ok=False, detail=call.detail, by=by)
    if call.messages_heard is not None:
        with write_transaction():
            messages.tell_again(requests, but_first=call.messages_heard)
    return bool(waiting or unspent)


def note_offline_call(call: OfflineCall, *, by: Principal) -> bool:
    """Whether it is new. The chain gets what the call does, and none of its arguments."""
    data: dict[str, object] = {"call": call.key, "tool": call.tool}
    effects = ""
    if call.ok is None:
        read = _read(call, by)
        kind, effects = events.OFFLINE_CALL, read.effects
        data |= {"handled": call.handled, "made_at": iso(call.at), **events.what_it_does(read)}
    else:
        kind, data = events.OFFLINE_OUTCOME, data | {"ok": call.ok}
    with write_transaction():
        spend_post(by.agent)
        noted = Entry.objects.filter(type=kind.name, agent=by.agent.name, session=call.session)
        if noted.filter(data__contains=f'"call":{canonical(call.key)}').exists():
            return False
        trail.append([Event(kind, by, data, agent=by.agent.name, session=call.session)])
        if call.session and Effect.SECRET in effects.split():
            Run.objects.update_or_create({"has_read_secret": True}, agent=by.agent, session=call.session)
    return True


def _read(call: OfflineCall, by: Principal) -> Request:
    sent = Submission(tool=call.tool, args=call.args, client=call.client, workspace=call.workspace)
    return draft(by.agent, sent, store.current().policy).request
