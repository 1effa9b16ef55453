"""The page on which a person chooses where and when they are told."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST

from reviews.delivery.transports import push
from reviews.models import Availability
from reviews.web import untouched
from reviews.web.forms import form_page, named_ids, posted
from reviews.web.personal import devices
from reviews.web.personal.forms import AvailabilityForm
from reviews.web.signed_in import SignedIn, principal
from reviews.workflow.availability import set_availability


def notifications(request: SignedIn) -> HttpResponse:
    stored, now = Availability.of(request.user), timezone.now()
    if (data := posted(request)) is not None:
        data = untouched.over_stored(AvailabilityForm(stored, data), data)
    form = AvailabilityForm(stored, data)
    if form.is_valid():
        set_availability(request.user, form.changes(), by=principal(request))
        messages.success(request, "Saved your hours." if form.has_changed() else "Nothing had changed.")
        return redirect("notifications")
    own = list(request.user.devices.order_by("id"))
    context = {
        "devices": own,
        "this_device": next((each for each in own if each.settings["mark"] == devices.mark(request)), None),
        "test": devices.own_tests(request).filter(pk__in=named_ids(request.GET.getlist("test"))).first(),
        "public_key": push.public_key(),
        "shown": untouched.shown(form),
        "availability": stored,
        "back_at": stored.back_at,
        "is_away": stored.away_until is not None and stored.away_until > now,
    }
    return form_page(request, "personal/notifications.html", form, **context)


@require_POST
def come_back(request: SignedIn) -> HttpResponse:
    set_availability(request.user, {"away_until": None}, by=principal(request))
    messages.success(request, "You are no longer away.")
    return redirect("notifications")
