"""The one way into a session. Every door ends in `begin`, so none can pass the second factor by."""

import time
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Literal

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.utils.http import url_has_allowed_host_and_scheme

from audit.db.writing import write_transaction
from audit.models import Entry
from audit.trail import Actor, event_type, record
from hitl_site.accounts import sessions
from hitl_site.accounts.factors import managing
from hitl_site.accounts.models import Identity

Method = Literal["password", "passkey", "provider", "link", "rescue link"]

FRESH_SECONDS = 600  # for the second step, and for changes that need a fresh sign-in
RESCUE_LASTS = timedelta(hours=1)
DOOR = Actor("system", "sign-in")
_HALFWAY_KEY = "hitl.halfway"
_PROVED_KEY = "hitl.signed_in_at"

SIGNED_IN = event_type("sign_in.succeeded", "Signed in")
FAILED = event_type("sign_in.failed", "Sign-in failed")
STRANGER_FAILED = event_type("sign_in.unknown", "Sign-in failed for someone unknown")


@dataclass(frozen=True)
class Halfway:
    """A sign-in that has passed its first step. The browser is not signed in by it."""

    user_id: int
    password_mark: str  # so that a new password ends it, as it ends whole sign-ins
    method: Method
    then: str
    at: float
    proved_at: float = 0  # when they last showed who they are, which a provider may remember for weeks

    @property
    def user(self) -> User:
        return User.objects.get(pk=self.user_id)


def begin(
    request: HttpRequest, user: User, method: Method, *, then: str = "/", proved_at: float | None = None
) -> HttpResponse:
    """For someone who has proved who they are, just now unless `proved_at` says otherwise.

    Signs them in, or sends them on to their second factor.
    """
    if request.user.is_authenticated and request.user != user:
        auth.logout(request)
    then = then if url_has_allowed_host_and_scheme(then, None) and then.startswith("/") else "/"
    now = time.time()
    step = Halfway(
        user.pk, user.get_session_auth_hash(), method, then, now, now if proved_at is None else proved_at
    )
    if method == "passkey" or not (managing.has_one(user) or managing.is_required()):
        return finish(request, step)  # a passkey is two factors: the device, and its PIN or fingerprint
    if not request.user.is_authenticated:
        request.session.cycle_key()
    request.session[_HALFWAY_KEY] = asdict(step)
    return redirect("second-step")


def halfway(request: HttpRequest) -> Halfway | None:
    if _HALFWAY_KEY not in request.session:
        return None
    step = Halfway(**request.session[_HALFWAY_KEY])
    user = step.user
    same_password = constant_time_compare(step.password_mark, user.get_session_auth_hash())
    return step if user.is_active and same_password and is_recent(step.at) else None


def finish(request: HttpRequest, step: Halfway, *, factor: str = "") -> HttpResponse:
    user = step.user
    request.session.pop(_HALFWAY_KEY, None)
    with write_transaction():
        ends = None
        if step.method == "rescue link":
            ends = timezone.now() + RESCUE_LASTS
        elif identity := Identity.objects.filter(user=user).first():
            ends = identity.lapses_at or timezone.now()
        request.session.clear_expired()
        auth.login(request, user, backend=settings.AUTHENTICATION_BACKENDS[-1])
        request.session.set_expiry(ends)  # a moment, which no activity puts off
        request.session[_PROVED_KEY] = time.time() if factor else step.proved_at
        sessions.note_origin(request, step.method)
        how = {"method": step.method} | ({"second_factor": factor} if factor else {})
        record(SIGNED_IN, by=Actor.person(user), address=sessions.address_of(request), **how)
    return HttpResponseRedirect(step.then)


def is_fresh(request: HttpRequest) -> bool:
    """Whether they showed who they are so lately that they may change how they sign in."""
    return is_recent(request.session.get(_PROVED_KEY, 0))


def is_recent(moment: float) -> bool:
    return abs(time.time() - moment) < FRESH_SECONDS  # a provider's clock may be ahead of ours


def record_failure(request: HttpRequest, user: User | None, method: str, reason: str) -> None:
    """Audit a failed sign-in. Never with what was typed, which may be a password in the wrong field."""
    details = {"method": method, "reason": reason, "address": sessions.address_of(request)}
    with write_transaction():
        if user:
            record(FAILED, by=DOOR, person=user.username, **details)
            return
        # Anyone can cause these, and the trail is never shortened.
        last = Entry.objects.filter(type=STRANGER_FAILED.name).order_by("seq").last()
        if last is None or timezone.now() - last.at > timedelta(minutes=1):
            record(STRANGER_FAILED, by=DOOR, **details)
