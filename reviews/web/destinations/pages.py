"""Adding, changing and testing destinations."""

from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db.models import Count, OuterRef, Subquery
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from reviews.chat.telegram_bots import dead_buttons
from reviews.delivery import managing, outbox
from reviews.delivery.forms import RoutingForm, settings_form
from reviews.delivery.transports import ADDABLE, transport_of
from reviews.errors import Refused
from reviews.models import Destination, Notice
from reviews.models.people import Role
from reviews.web import untouched
from reviews.web.forms import named_ids, posted, reported
from reviews.web.signed_in import SignedIn, principal, requires

_SET_UP = Destination.objects.filter(owner=None, agent=None)  # devices and callbacks have their own pages


@requires(Role.ADMIN)
def index(request: SignedIn) -> HttpResponse:
    sent = Notice.objects.filter(destination=OuterRef("pk"), sent_at__isnull=False).order_by("-sent_at")
    last_sent = dict(Destination.objects.values_list("pk", Subquery(sent.values("sent_at")[:1])))
    failed = dict(Notice.objects.retriable().values_list("destination").annotate(count=Count("*")))
    dead = dead_buttons()
    rows = [
        {
            "destination": row,
            "transport": transport_of(row),
            "host": transport_of(row).host(row.credentials or {}),
            "last_sent": last_sent.get(row.pk),
            "failed": failed.get(row.pk),
            "dead_buttons": dead.get(row.pk),
        }
        for row in outbox.destinations()
    ]
    return render(request, "destinations/index.html", {"rows": rows, "transports": ADDABLE.values()})


@requires(Role.ADMIN)
def add(request: SignedIn, type_: str) -> HttpResponse:
    if type_ not in ADDABLE:
        raise Http404
    return _edit(request, Destination(type=type_))


@requires(Role.ADMIN)
def change(request: SignedIn, pk: int) -> HttpResponse:
    return _edit(request, get_object_or_404(_SET_UP, pk=pk))


def _plain_fields(destination: Destination, data: QueryDict | None = None) -> list[forms.BoundField]:
    """All but the credentials, which a page is never drawn with."""
    transport = transport_of(destination)
    fields = (*RoutingForm(destination, data), *transport.form(data, initial=destination.settings))
    return [field for field in fields if field.name not in transport.secrets]


def _edit(request: SignedIn, destination: Destination) -> HttpResponse:
    data = posted(request)
    if data is not None and destination.pk:
        data = untouched.over_stored(_plain_fields(destination, data), data)
    shown = untouched.shown(_plain_fields(destination))
    routing, own = RoutingForm(destination, data), settings_form(destination, data)
    if routing.is_valid() and own.is_valid():
        try:
            changed = managing.save(
                destination, routing.cleaned_data, own.cleaned_data, by=principal(request)
            )
        except Refused as refusal:
            routing.add_error("name", refusal.detail)
        else:
            return _after_saving(request, destination, changed=changed)
    notices = Notice.objects.filter(destination=destination) if destination.pk else Notice.objects.none()
    tests = notices.filter(event=Notice.Event.TEST)
    context = {
        "destination": destination,
        "transport": transport_of(destination),
        "routing": routing,
        "own": own,
        "shown": shown,
        "notice": tests.filter(pk__in=named_ids(request.GET.getlist("test"))).first(),
        "failed": notices.retriable().count(),
        "dead_buttons": dead_buttons().get(destination.pk),
        "callback": settings.BASE_URL + reverse("slack-actions"),
    }
    return render(request, "destinations/edit.html", context, status=200 if data is None else 422)


def _after_saving(request: SignedIn, destination: Destination, *, changed: bool) -> HttpResponse:
    if "then_test" in request.POST and destination.enabled:
        messages.success(request, f"Saved {destination.name}.")
        return redirect(f"{destination.get_absolute_url()}?test={managing.send_test(destination).pk}")
    if not changed:
        messages.info(request, "Nothing had changed.")
    elif destination.enabled:
        messages.success(request, f"Saved {destination.name}. Send a test to see that it arrives.")
    else:
        messages.success(request, f"Saved {destination.name}. It is switched off.")
    return redirect(destination)


@requires(Role.ADMIN)
@require_POST
def remove(request: SignedIn, pk: int) -> HttpResponse:
    destination = get_object_or_404(_SET_UP, pk=pk)
    with reported(request, f"Removed {destination.name}."):
        managing.remove(destination, by=principal(request))
    return redirect("destinations")


@requires(Role.ADMIN)
@require_POST
def send_test(request: SignedIn, pk: int) -> HttpResponse:
    """The test takes the way that every notice takes, so it also shows whether a worker is running."""
    destination = get_object_or_404(_SET_UP, pk=pk)
    entered = any(request.POST.get(name) for name in (*transport_of(destination).secrets, "forget"))
    if entered or any(untouched.edits(_plain_fields(destination, request.POST), request.POST).values()):
        return render(request, "destinations/_test.html", {"unsaved": True}, status=409)
    try:
        notice = managing.send_test(destination)
    except Refused as refusal:
        return render(request, "destinations/_test.html", {"refusal": refusal.detail}, status=409)
    return render(request, "destinations/_test.html", {"notice": notice})


@requires(Role.ADMIN)
def test_result(request: SignedIn, pk: UUID) -> HttpResponse:
    notice = get_object_or_404(Notice, pk=pk, event=Notice.Event.TEST)
    return render(request, "destinations/_test.html", {"notice": notice})
