"""A person's own second factors. The first can also be added halfway through signing in."""

import time
from collections.abc import Callable
from functools import wraps

from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal.auth import clear_totp_secret
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from audit.db.writing import write_transaction
from hitl_site.accounts import signing_in
from hitl_site.accounts.factors import codes, managing, passkeys
from hitl_site.accounts.forms import CodeForm, PasskeyForm
from hitl_site.accounts.views import proving
from reviews.errors import Refused
from reviews.web.forms import form_page, posted, refusals_shown_next, refusals_shown_on, reported
from reviews.web.signed_in import SignedIn

_CODES_KEY = "hitl.new_recovery_codes"


def _for_whoever_may_add(view: Callable[[HttpRequest, User], HttpResponse]) -> Callable[..., HttpResponse]:
    """Someone who has just signed in, or who cannot finish doing so until they have a factor."""

    @login_not_required
    @wraps(view)
    def checked(request: HttpRequest) -> HttpResponse:
        if isinstance(request.user, User):
            if signing_in.is_fresh(request):
                return view(request, request.user)
            return proving.sign_in_again(request, request.path)
        if (step := signing_in.halfway(request)) and not managing.has_one(step.user):
            if signing_in.is_recent(step.proved_at):
                return view(request, step.user)
            return redirect("second-step")
        return redirect_to_login(request.path)

    return checked


@_for_whoever_may_add
def add_passkey(request: HttpRequest, user: User) -> HttpResponse:
    if proving.wants_challenge(request):
        return JsonResponse(passkeys.challenge_to_add(request, user))
    form = PasskeyForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            return _add(request, user, lambda: passkeys.add(request, user, form.cleaned_data["name"]))
    return form_page(request, "accounts/add_passkey.html", form, possible=passkeys.work_at(request))


@_for_whoever_may_add
def add_app(request: HttpRequest, user: User) -> HttpResponse:
    replacing = managing.APP in managing.kinds_of(user)
    if replacing and request.method == "POST" and not codes.has_draft(request):
        return redirect("recovery-codes")  # a double click, whose first half added the app
    form, secret = CodeForm(posted(request)), codes.draft_secret()
    if form.is_valid():
        with refusals_shown_on(form):
            typed = form.cleaned_data["code"]
            response = _add(request, user, lambda: codes.add_app(request, user, secret, typed))
            clear_totp_secret(request)
            return response
    address = codes.app_address(user, secret)
    shown = {"secret": secret, "qr": codes.qr_code(address), "address": address}
    return form_page(request, "accounts/add_app.html", form, replacing=replacing, **shown)


def _add(request: HttpRequest, user: User, store: Callable[[], Authenticator]) -> HttpResponse:
    step = None if request.user.is_authenticated else signing_in.halfway(request)
    with write_transaction():
        had = managing.kinds_of(user)
        if not request.user.is_authenticated and (step is None or had):
            raise Refused("conflict", "Something has changed meanwhile. Sign in again.")
        factor = store()
        managing.announce(factor, is_first=not had, request=request)
    if step:
        signing_in.finish(request, step, factor=managing.WORDS[factor.type])
    if not had:
        return _show_codes(request, then=step.then if step else reverse("account"))
    if factor.type == managing.APP and managing.APP in had:
        messages.success(request, "Your authenticator app is replaced. You are signed out everywhere else.")
    else:
        messages.success(request, f"Your {managing.WORDS[factor.type]} is added.")
    return redirect("account")


def _show_codes(request: HttpRequest, *, then: str) -> HttpResponse:
    request.session[_CODES_KEY] = [time.time(), then]
    return redirect("recovery-codes")


def recovery_codes(request: SignedIn) -> HttpResponse:
    """A POST makes new ones. They are shown only in the browser that made them, and only for a while."""
    if request.method == "POST":
        if not signing_in.is_fresh(request):
            return proving.sign_in_again(request, reverse("account"))
        with refusals_shown_next(request):
            managing.make_recovery_codes(request.user)
            return _show_codes(request, then=reverse("account"))
    made_at, then = request.session.get(_CODES_KEY, (0, ""))
    if not (signing_in.is_recent(made_at) and managing.has_one(request.user)):
        return redirect("account")
    context = {"codes": "\n".join(codes.unused_recovery_codes(request.user)), "then": then}
    return render(request, "accounts/recovery_codes.html", context)


@require_POST
def remove(request: SignedIn, pk: int) -> HttpResponse:
    if not signing_in.is_fresh(request):
        return proving.sign_in_again(request, reverse("account"))
    with reported(request, "Removed. You are signed out everywhere else."):
        managing.remove(request.user, pk, request=request)
    return redirect("account")
