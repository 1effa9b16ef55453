"""Looking at the inbox and its cards."""

from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.utils.http import urlencode
from django.views.decorators.http import require_POST, require_safe

from reviews import access, workflow
from reviews.access import Principal
from reviews.live import presence
from reviews.live.needs_you import Audience
from reviews.models.people import Role
from reviews.models.words import Kind
from reviews.web.desk import card, outcomes
from reviews.web.desk.listing import Filters, listing
from reviews.web.signed_in import SignedIn, principal, requires
from reviews.workflow.agents import add_agent

_SAMPLE_AGENT = "sample-agent"
_SAMPLE = {
    "tool": "refund",
    "args": {"order": "A-1042", "amount": 480, "reason": "Arrived damaged"},
    "risk": "high",
    "summary": "Refund $480 for order A-1042",
    "reasons": ["This is a sample. Whatever you decide, nothing runs."],
    "require_human": True,
    "session": "sample",
}


@require_safe
def inbox(request: SignedIn, request_id: UUID | None = None) -> HttpResponse:
    who = principal(request)
    item = access.get_request(who, request_id) if request_id else None
    if item and request.htmx.target == "card":
        return card.respond(request, item)
    filters = Filters(request.GET)
    shown = listing(filters, Audience.of(who), request.GET.get("page"))
    context: dict[str, Any] = {"listing": shown, "filters": filters, "query": urlencode(filters.chosen)}
    if request.htmx.target == "list":
        return render(request, "desk/list.html", context)
    context["agents"] = access.agent_names(who)
    context["on_card"] = item is not None
    context["is_new"] = not shown.total and not access.requests(who).exists()
    if item or shown.rows:
        context["card"] = card.drawn(request, item or access.get_request(who, shown.rows[0].item.id))
    return render(request, "desk/inbox.html", context)


def named_ids(values: list[str]) -> list[UUID]:
    """Ids, each value holding one or several. Anything else among them is dropped."""
    ids = []
    for text in " ".join(values).split()[:5000]:
        try:
            ids.append(UUID(text))
        except ValueError:
            continue
    return list(dict.fromkeys(ids))


class _Listed(forms.Form):
    """When the page read its list, and how many it believes are waiting."""

    since = forms.DateTimeField()
    total = forms.IntegerField()


@require_POST  # only because the ids would not fit in an address
def list_changes(request: SignedIn) -> HttpResponse:
    """What became of the rows on screen, how many have arrived and how many wait in all."""
    ids, listed = named_ids(request.POST.getlist("ids")), _Listed(request.POST)
    who = principal(request)
    closed, waiting = outcomes.endings(who, ids), Filters(request.GET).matching(who)
    total, new = waiting.count(), 0
    if listed.is_valid():
        later = waiting.filter(created_at__gt=listed.cleaned_data["since"]).exclude(id__in=ids).count()
        # One that was made before the list was read, but committed after, shows only in the total.
        new = max(later, total - (listed.cleaned_data["total"] - len(closed)))
    changed = {"flags": _flags_now(who, ids), "handled": _handled_now(who, ids)}
    return JsonResponse({"closed": closed, "new": new, "waiting": total, **changed})


def _handled_now(who: Principal, ids: list[UUID]) -> dict[str, dict[str, str]]:
    return {
        str(item.id): {
            "state": item.handling_state,
            "words": render_to_string("desk/_handled.html", {"item": item, "who": who}).strip(),
            "time": render_to_string("desk/_row_state.html", {"item": item}),
        }
        for item in access.requests(who).for_lists().filter(id__in=ids, handlings__gt=0, decided_at=None)
    }


def _flags_now(who: Principal, ids: list[UUID]) -> dict[str, dict[str, str]]:
    """Only a flag's content can change while it waits."""
    return {
        str(flag.id): {
            "label": render_to_string("desk/_label.html", {"item": flag}).strip(),
            "title": flag.title,
        }
        for flag in access.requests(who).for_lists().filter(id__in=ids, kind=Kind.FLAG)
    }


@require_POST
def be_present(request: SignedIn, request_id: UUID) -> HttpResponse:
    """Says that this person has the card open, and answers with its live line."""
    who = principal(request)
    item = get_object_or_404(access.requests(who).for_lists(), id=request_id)
    if item.is_pending:
        presence.note_person(item, request.user.username)
    return render(request, "desk/_presence.html", {"item": item, **card.present_at(who, item)})


@require_safe
def screenshot(request: SignedIn, request_id: UUID) -> HttpResponse:
    picture = get_object_or_404(access.screenshots(principal(request)), request=request_id)
    return HttpResponse(bytes(picture.image), content_type=picture.content_type)


@require_POST
@requires(Role.REVIEWER)
def reveal(request: SignedIn, request_id: UUID) -> HttpResponse:
    return card.respond(
        request, workflow.reveal(request_id, by=principal(request)), revealed=True, typed=request.POST
    )


@require_POST
@requires(Role.ADMIN)
def send_sample(request: SignedIn) -> HttpResponse:
    who = principal(request)
    agent = access.agents(who).filter(name=_SAMPLE_AGENT).first() or add_agent(_SAMPLE_AGENT, by=who)
    return redirect(
        workflow.submit(Principal.of(agent), [workflow.Submission.model_validate(_SAMPLE)])[0].request
    )
