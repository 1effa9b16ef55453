"""Going to the provider, and coming back."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_GET, require_POST

from audit.db.writing import write_transaction
from audit.trail import Actor
from hitl_site.accounts import signing_in
from hitl_site.accounts.factors import managing
from hitl_site.accounts.sso import claims, identities, protocol
from hitl_site.accounts.views import proving
from reviews.errors import Refused
from reviews.web.forms import refusals_shown_next
from reviews.web.signed_in import SignedIn


@login_not_required
@require_GET
def start(request: HttpRequest) -> HttpResponse:
    protocol.configured()
    then = request.GET.get("next", "")
    afresh = request.user.is_authenticated or signing_in.halfway(request) is not None  # "sign in again"
    with refusals_shown_next(request):
        return HttpResponseRedirect(protocol.address_of_provider(request, then=then, afresh=afresh))
    return redirect_to_login(then)


@require_POST
def connect(request: SignedIn) -> HttpResponse:
    protocol.configured()
    if not signing_in.is_fresh(request):
        return proving.sign_in_again(request, reverse("account"))
    return leave(request, back=reverse("account"), person=request.user.pk, then=reverse("account"))


def leave(request: HttpRequest, *, back: str, **state: Any) -> HttpResponse:
    """Answers a form with a page that goes on by itself: a form may not be redirected to another site."""
    with refusals_shown_next(request):
        context = {
            "address": protocol.address_of_provider(request, **state),
            "name": protocol.configured().name,
        }
        return render(request, "accounts/leaving.html", context)
    return HttpResponseRedirect(back)


@login_not_required
@require_GET
def callback(request: HttpRequest, provider_id: str) -> HttpResponse:
    provider, user = protocol.configured(), None
    try:
        answer = protocol.answer_in(request)
        claimed = claims.read(provider, answer)
        user = identities.person_for(provider, claimed)
        with write_transaction():
            if owner := _account_to_connect(request, answer.state):
                identities.connect(owner, provider, claimed, by=Actor.person(owner))
        user = identities.admit(provider, claimed)
    except Refused as refusal:
        signing_in.record_failure(request, user, "provider", refusal.detail)
        messages.error(request, refusal.detail)
        return redirect("account" if request.user.is_authenticated else "login")
    then = answer.state.get("then", "")
    if owner:  # they have just shown who they are, by a link or a fresh sign-in
        request.session.flush()  # it stems from the password, which is gone
        return signing_in.begin(request, user, "provider", then=then)
    can_prove = signing_in.is_recent(claimed.proved_at) or managing.has_one(user)
    proving.note_unconfirmed(request, bool(answer.state.get("afresh")) and not can_prove)
    return signing_in.begin(request, user, "provider", then=then, proved_at=claimed.proved_at)


def _account_to_connect(request: HttpRequest, state: dict[str, Any]) -> User | None:
    """The account that they showed to be theirs before they left, if that still holds."""
    if "link" in state:
        owner = User.objects.filter(link__pk=state["link"], link__expires_at__gt=timezone.now()).first()
    elif "person" in state:
        owner = (
            User.objects.filter(pk=state["person"]).first() if request.user.pk == state["person"] else None
        )
    else:
        return None
    if owner is None:
        raise Refused("conflict", "Your link or sign-in ended meanwhile, so nothing was connected.")
    return owner
