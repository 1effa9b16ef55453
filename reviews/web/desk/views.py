"""Looking at the inbox and its cards."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import urlencode
from django.views.decorators.http import require_POST, require_safe

from reviews import access, workflow
from reviews.access import Principal
from reviews.live import presence
from reviews.live.needs_you import Audience
from reviews.models.people import Role
from reviews.web.desk import card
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
    shown = listing(filters, Audience(who), request.GET.get("page"))
    context: dict[str, Any] = {"listing": shown, "filters": filters, "query": urlencode(filters.chosen)}
    if request.htmx.target == "list":
        return render(request, "desk/list.html", context)
    context["agents"] = access.agent_names(who)
    context["on_card"] = item is not None
    context["is_new"] = not shown.total and not access.requests(who).exists()
    if item or shown.rows:
        context["card"] = card.drawn(request, item or access.get_request(who, shown.rows[0].item.id))
    return render(request, "desk/inbox.html", context)


@require_POST
def be_present(request: SignedIn, request_id: UUID) -> HttpResponse:
    """Says that this person has the card open, and answers with its live line."""
    who = principal(request)
    item = get_object_or_404(access.requests(who).for_lists(), id=request_id)
    if item.is_pending:
        presence.note_person(item, request.user.username)
    return render(request, "desk/_presence.html", {"item": item, **card.while_it_waits(who, item)})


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
