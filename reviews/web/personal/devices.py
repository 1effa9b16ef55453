"""Turning push on and off for a person's own devices, and testing it."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.signals import user_logged_in, user_logged_out
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from audit.db.writing import write_transaction
from audit.trail import Actor
from reviews.delivery import devices, managing
from reviews.errors import Refused
from reviews.models import Destination, Notice
from reviews.models.delivery import NoticeQuerySet
from reviews.models.people import Role
from reviews.web.personal.forms import SubscriptionForm
from reviews.web.signed_in import SignedIn, principal, requires

_COOKIE = "device"
_COOKIE_SECONDS = 400 * 86400  # the longest that browsers keep one
# What a User-Agent holds, and our word for it. Each browser also names those that follow it.
_BROWSERS = {"Edg": "Edge", "OPR": "Opera", "Samsung": "Samsung Internet", "Firefox": "Firefox"}
_BROWSERS |= {"Chrom": "Chrome", "Safari": "Safari"}
_SYSTEMS = {"iPhone": "iPhone", "iPad": "iPad", "Android": "Android", "Windows": "Windows", "Mac": "Mac"}
_SYSTEMS |= {"CrOS": "ChromeOS", "Linux": "Linux"}


def mark(request: HttpRequest) -> str:
    """Which device this browser is, if it has turned push on."""
    return request.COOKIES.get(_COOKIE, "")


def this_device(request: HttpRequest | None) -> Destination | None:
    """This browser, if it gets pushes."""
    return devices.marked(mark(request)) if request and mark(request) else None


@sensitive_post_parameters()
@requires(Role.REVIEWER)
@require_POST
def add(request: SignedIn) -> HttpResponse:
    """Store the browser's subscription in place of its last one, and send it a test."""
    form, by = SubscriptionForm(request.POST), principal(request)
    try:
        if problem := form.problem():
            raise Refused("invalid", problem)
        with write_transaction():
            if (last := this_device(request)) and last.credentials != form.cleaned_data:
                devices.remove(last, by=by)
            device = devices.add(request.user, form.cleaned_data, browser_name(request), by=by)
    except Refused as refusal:
        messages.error(request, refusal.detail)
        return redirect("notifications")
    response = _tested(device)
    secure = request.is_secure()
    response.set_cookie(
        _COOKIE, device.settings["mark"], _COOKIE_SECONDS, secure=secure, httponly=True, samesite="Lax"
    )
    return response


def browser_name(request: HttpRequest) -> str:
    said = request.headers.get("User-Agent", "")
    browser, system = (
        next((word for sign, word in known.items() if sign in said), "") for known in (_BROWSERS, _SYSTEMS)
    )
    return " on ".join(filter(None, [browser, system])) or "A browser"


@require_POST
def send_test(request: SignedIn, pk: int) -> HttpResponse:
    if device := request.user.devices.filter(pk=pk).first():
        return _tested(device)
    messages.warning(request, "That device has been removed.")
    return redirect("notifications")


def _tested(device: Destination) -> HttpResponse:
    under_way = device.notices.owed().filter(event=Notice.Event.TEST).first()
    return redirect(reverse("notifications", query={"test": (under_way or managing.send_test(device)).pk}))


def own_tests(request: SignedIn) -> NoticeQuerySet:
    return Notice.objects.filter(destination__owner=request.user, event=Notice.Event.TEST)


def test_result(request: SignedIn, pk: UUID) -> HttpResponse:
    if test := own_tests(request).filter(pk=pk).first():
        return render(request, "personal/_test.html", {"test": test})
    # It went with its device, so the list of devices is out of date too.
    return HttpResponseClientRedirect(reverse("notifications", query={"test": pk}))


@require_POST
def remove(request: SignedIn, pk: int) -> HttpResponse:
    if device := request.user.devices.filter(pk=pk).first():
        devices.remove(device, by=principal(request))
    messages.success(request, "That device gets no more pushes.")
    return redirect("notifications")


@receiver(user_logged_out)
def _stop_at_signing_out(request: HttpRequest | None, user: User | None, **_: Any) -> None:
    """Whoever uses this browser next must not see their pushes."""
    if user and (device := this_device(request)):
        devices.remove(device, by=Actor.person(user))


@receiver(user_logged_in)
def _stop_for_someone_else(request: HttpRequest | None, user: User, **_: Any) -> None:
    if (device := this_device(request)) and device.owner_id != user.pk:
        devices.remove(device, by=Actor.person(user))
