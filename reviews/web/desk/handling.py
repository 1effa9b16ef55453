"""The part of the card where a request is taken, passed on, extended or snoozed."""

from collections import Counter
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from reviews import access
from reviews.access import Principal
from reviews.errors import Refused
from reviews.models import Availability, Destination, Request
from reviews.policy.describe import duration
from reviews.web.desk import outcomes
from reviews.web.handled import handlings
from reviews.web.signed_in import SignedIn, principal
from reviews.workflow import handling

_LENGTHS = {
    "extend": (900, 3600, 4 * 3600, 86400),
    "snooze": (3600, 4 * 3600, 86400, 7 * 86400),
}
_PANELS = ("pass", *_LENGTHS)


def context(who: Principal, item: Request) -> dict[str, Any]:
    handled = handlings(who, [item]).get(item.id, [])
    notes = [each.note for each in handled if each.note is not None]
    return {
        "handled": handled,
        "passing_note": notes[-1] if notes and item.assigned_by and not item.taken_by else "",
        "may_handle": item.is_pending and access.may_decide(who, item),
        "who": who,
    }


@require_POST
def handle(request: SignedIn, request_id: UUID) -> HttpResponse:
    """`act` is a change, or `show` and a panel. With none, the part is only drawn again, as typed."""
    who, typed, problem, status = principal(request), request.POST, "", 200
    item = access.get_request(who, request_id)
    act, _, detail = typed.get("act", "").partition(" ")
    panel = detail if act == "show" else typed.get("panel", "")
    if act not in ("", "show"):
        try:
            item, panel = _change(who, item, act, detail, typed), ""
        except Refused as refusal:
            item = access.get_request(who, request_id)
            problem = refusal.detail if item.is_pending else f"It was already {outcomes.ending(item)}."
            status = refusal.status
    shown = context(who, item)
    if shown["may_handle"] and panel in _PANELS:
        shown |= {"panel": panel, "lengths": [(each, duration(each)) for each in _LENGTHS.get(panel, ())]}
        shown |= _recipients(who, item) if panel == "pass" else {}
    shown |= {"item": item, "sent": typed, "trouble": problem, "alone": True}
    response = render(request, "desk/_handling.html", shown, status=status)
    if problem:  # for a person who has moved on, or whose card is about to be replaced
        said = {"said": f"“{item.title}” was not changed. {problem}", "closed": not item.is_pending}
        return trigger_client_event(response, "notHandled", said)
    return response


def _change(who: Principal, item: Request, act: str, detail: str, typed: QueryDict) -> Request:
    seen = int(given) if (given := typed.get("seen", "")[:9]).isdecimal() else -1
    length = next((timedelta(seconds=each) for each in _LENGTHS.get(act, ()) if str(each) == detail), None)
    match act:
        case "take":
            return handling.take(item.id, by=who, seen=seen)
        case "let_go":
            return handling.let_go(item.id, by=who)
        case "pass":
            kind, _, name = typed.get("to", "").partition(" ")
            person, group = (name if kind == each else "" for each in ("person", "group"))
            note = " ".join(typed.get("note", "").split())
            return handling.pass_on(item.id, person=person, group=group, note=note, by=who, seen=seen)
        case "extend" if length:
            return handling.extend(item.id, length, by=who, seen=seen)
        case "snooze" if length:
            return handling.snooze(item.id, length, severity=typed.get("severity", ""), by=who, seen=seen)
        case "wake":
            return handling.wake(item.id, by=who)
    raise Refused("invalid", "That is none of this card's choices. Reload the page.")


def _recipients(who: Principal, item: Request) -> dict[str, list[tuple[str, str]]]:
    """The value and label of each colleague and group that it can be passed to."""
    others = access.other_deciders(who, item)
    with_push = set(Destination.objects.exclude(owner=None).values_list("owner", flat=True))

    def label(each: Principal) -> str:
        if Availability.of(each.user).back_at:
            return f"{each.name} (not available now)"
        return each.name if each.user.pk in with_push else f"{each.name} (no push)"

    sizes = Counter(group for each in others for group in each.groups)
    return {
        "colleagues": [(f"person {each.name}", label(each)) for each in others],
        "groups": [
            (f"group {name}", f"{name} ({size} who may decide)") for name, size in sorted(sizes.items())
        ],
    }
