"""The dialog in which a reviewer confirms one approval with a passkey or a code."""

from uuid import UUID

from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django_htmx.http import trigger_client_event

from hitl_site.accounts.factors import managing, passkeys
from hitl_site.accounts.views import proving
from reviews import access
from reviews.errors import Refused
from reviews.models.people import Role
from reviews.web.desk.confirmations import slip_for
from reviews.web.signed_in import SignedIn, principal, requires


@requires(Role.REVIEWER)
def confirm(request: SignedIn, request_id: UUID) -> HttpResponse:
    who, user, problem = principal(request), request.user, ""
    item = access.get_request(who, request_id)
    if proving.wants_challenge(request):
        return JsonResponse(passkeys.challenge(request, user))
    if not request.htmx:
        return redirect(item)
    if request.method == "POST":
        try:
            # Recovery codes lie in drawers and files: they show nothing about who is here now.
            factor = proving.second_factor(request, user, recovery=False)
        except Refused as refusal:
            problem = refusal.detail
        else:
            slip = slip_for(who, item.id, factor)
            return trigger_client_event(HttpResponse(status=204), "confirmed", {"slip": slip})
    context = {
        "item": item,
        "problem": problem,
        "has_one": managing.has_one(user),
        **proving.ways_of(request, user),
    }
    return render(request, "accounts/_confirm.html", context, status=422 if problem else 200)
