"""A destination's page as it is posted back: what the admin touched, and what they left as it was shown."""

from typing import Any

from django import forms
from django.core import signing
from django.http import QueryDict

from reviews.delivery.forms import RoutingForm
from reviews.delivery.transports import transport_of
from reviews.models import Destination


def shown(destination: Destination) -> str:
    """The values that the page is drawn with, for it to send back. It holds no credential."""
    return signing.dumps({field.name: field.initial for field in _plain_fields(destination)})


def over_stored(destination: Destination, posted: QueryDict) -> QueryDict:
    """With what is stored now in each untouched field, so that an old tab undoes no colleague's change."""
    data, was = posted.copy(), _as_shown(posted)
    for field in _plain_fields(destination, posted):
        if field.name in was and not field.field.has_changed(was[field.name], field.data):
            stored = "" if field.initial is None else field.initial
            data.setlist(
                field.name, [str(each) for each in (stored if isinstance(stored, list) else [stored])]
            )
    return data


def has_unsaved_changes(destination: Destination, posted: QueryDict) -> bool:
    was = _as_shown(posted)
    typed = any(posted.get(name) for name in (*transport_of(destination).secrets, "forget"))
    return typed or any(
        field.name in was and field.field.has_changed(was[field.name], field.data)
        for field in _plain_fields(destination, posted)
    )


def _as_shown(posted: QueryDict) -> dict[str, Any]:
    try:
        return dict(signing.loads(posted.get("shown", "")))
    except signing.BadSignature:  # then everything that was posted counts
        return {}


def _plain_fields(destination: Destination, posted: QueryDict | None = None) -> list[forms.BoundField]:
    transport = transport_of(destination)
    own = transport.form(posted, initial=destination.settings)
    unseen = (*transport.secrets, *(() if transport.notifies else ("only_waiting",)))
    return [field for field in (*RoutingForm(destination, posted), *own) if field.name not in unseen]
