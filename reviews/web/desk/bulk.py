"""Deciding several named requests at once."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from reviews import access, workflow
from reviews.access import Principal
from reviews.errors import invalid
from reviews.intake.fields import read
from reviews.models import Request
from reviews.models.people import Role
from reviews.models.words import Verb
from reviews.web.desk import outcomes
from reviews.web.desk.listing import why_not_in_bulk
from reviews.web.forms import named_ids
from reviews.web.signed_in import SignedIn, principal, requires


@require_POST
@requires(Role.REVIEWER)
def decide_many(request: SignedIn) -> HttpResponse:
    """Says what would happen and to what, or with `confirmed` does it. `ids` has a value for each row."""
    who = principal(request)
    choice = read(workflow.Choice, {name: request.POST.get(name) for name in ("decision", "comment")})
    if choice.decision not in (Verb.APPROVE, Verb.REJECT):
        raise invalid({"decision": "Several requests can only be approved or rejected."})
    rows = request.POST.getlist("ids")
    # Identical calls share a row, and a yes to the row is a yes to one of them.
    ids = named_ids([row.partition(" ")[0] for row in rows] if choice.decision == Verb.APPROVE else rows)
    items = access.requests(who).for_lists().filter(id__in=ids).most_urgent_first()
    judged = [(item, _why_left_out(item, choice.decision, who)) for item in items]
    included = [item for item, reason in judged if not reason]
    if "confirmed" not in request.POST:
        left_out = [pair for pair in judged if pair[1]]
        context = {"verb": choice.decision, "included": included, "left_out": left_out, "who": who}
        return render(request, "desk/bulk.html", context)
    recorded = outcomes.decide_each([item.id for item in included], choice, by=who)
    detail = {
        "said": outcomes.what_was_recorded(recorded),
        "missed": outcomes.what_was_missed(who, [item.id for item, _ in judged if item.id not in recorded]),
    }
    return trigger_client_event(HttpResponse(status=204), "decidedMany", detail)


def _why_left_out(item: Request, verb: Verb, who: Principal) -> str:
    if not item.is_pending:
        return f"it is already {outcomes.ending(item)}"
    if not access.may_decide(who, item):
        return f"it is for the group {item.group}"
    if verb == Verb.APPROVE:
        return "you approved it already" if item.first_approver == who.name else why_not_in_bulk(item)
    return "" if verb in item.allowed else "a flag is dismissed, not rejected"
