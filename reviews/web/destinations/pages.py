"""Adding, changing and testing destinations."""

from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.db.models import OuterRef, Subquery
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from reviews.delivery import managing, outbox
from reviews.delivery.forms import RoutingForm, settings_form
from reviews.delivery.transports import ADDABLE, transport_of
from reviews.errors import Refused
from reviews.models import Destination, Notice
from reviews.models.people import Role
from reviews.web.forms import posted, reported
from reviews.web.signed_in import SignedIn, principal, requires


@requires(Role.ADMIN)
def index(request: SignedIn) -> HttpResponse:
    sent = Notice.objects.filter(destination=OuterRef("pk"), sent_at__isnull=False).order_by("-sent_at")
    last_sent = dict(Destination.objects.values_list("pk", Subquery(sent.values("sent_at")[:1])))
    rows = [(row, transport_of(row), last_sent.get(row.pk)) for row in outbox.destinations()]
    return render(request, "destinations/index.html", {"rows": rows, "transports": ADDABLE.values()})


@requires(Role.ADMIN)
def add(request: SignedIn, type_: str) -> HttpResponse:
    if type_ not in ADDABLE:
        raise Http404
    return _edit(request, Destination(type=type_))


@requires(Role.ADMIN)
def change(request: SignedIn, pk: int) -> HttpResponse:
    return _edit(request, get_object_or_404(Destination, pk=pk))


def _edit(request: SignedIn, destination: Destination) -> HttpResponse:
    data = posted(request)
    routing, own = RoutingForm(destination, data), settings_form(destination, data)
    if routing.is_valid() and own.is_valid():
        try:
            managing.save(destination, routing.cleaned_data, own.cleaned_data, by=principal(request))
        except Refused as refusal:
            routing.add_error("name", refusal.detail)
        else:
            messages.success(request, f"Saved {destination.name}. Send a test to see that it arrives.")
            return redirect(destination)
    context = {
        "destination": destination,
        "transport": transport_of(destination),
        "routing": routing,
        "own": own,
        "callback": settings.BASE_URL + reverse("slack-actions"),
    }
    return render(request, "destinations/edit.html", context, status=200 if data is None else 422)


@requires(Role.ADMIN)
@require_POST
def remove(request: SignedIn, pk: int) -> HttpResponse:
    destination = get_object_or_404(Destination, pk=pk)
    with reported(request, f"Removed {destination.name}."):
        managing.remove(destination, by=principal(request))
    return redirect("destinations")


@requires(Role.ADMIN)
@require_POST
def send_test(request: SignedIn, pk: int) -> HttpResponse:
    """The test takes the way that every notice takes, so it also shows whether a worker is running."""
    try:
        notice = managing.send_test(get_object_or_404(Destination, pk=pk))
    except Refused as refusal:
        return render(request, "destinations/_test.html", {"refusal": refusal.detail}, status=409)
    return render(request, "destinations/_test.html", {"notice": notice})


@requires(Role.ADMIN)
def test_result(request: SignedIn, pk: UUID) -> HttpResponse:
    notice = get_object_or_404(Notice, pk=pk, event=Notice.Event.TEST)
    return render(request, "destinations/_test.html", {"notice": notice})
