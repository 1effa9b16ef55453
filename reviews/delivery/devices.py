"""Adding and removing a person's devices. Each is a destination of its own, with an owner."""

import json
from collections.abc import Mapping
from itertools import count

from django.contrib.auth.models import User
from django.utils.crypto import salted_hmac

from audit.db.writing import write_transaction
from audit.trail import Actor, event_type, record
from reviews.delivery import health, pruning
from reviews.delivery.transports.push import Push
from reviews.errors import Refused
from reviews.models import Destination
from reviews.text.sealing import seal

ADDED = event_type("device.added", "Push turned on")
REMOVED = event_type("device.removed", "Push turned off")
MOST_FOR_A_PERSON = 10


def add(owner: User, subscription: Mapping[str, str], label: str, *, by: Actor) -> Destination:
    """Store a browser's subscription.

    `subscription` has `endpoint`, `p256dh` and `auth`. The same one again changes nothing.
    """
    mark = salted_hmac("hitl.device", subscription["endpoint"], algorithm="sha256").hexdigest()
    with write_transaction():
        if known := marked(mark):
            if known.owner_id == owner.pk and known.credentials == subscription:
                return known
            remove(known, by=by)  # a browser serves one person at a time
        if owner.devices.count() >= MOST_FOR_A_PERSON:
            raise Refused("conflict", f"You have {MOST_FOR_A_PERSON} devices already. Remove one first.")
        label = _unused(owner, label)
        device = Destination.objects.create(
            name=_name(owner, label),
            type=Push.type,
            owner=owner,
            settings_json=json.dumps({"label": label, "mark": mark}),
            sealed=seal(json.dumps(dict(subscription))),
        )
        record(ADDED, by=by, person=owner.username, device=label)
    return device


def marked(mark: str) -> Destination | None:
    """The device with this digest of its address, which its browser keeps in a cookie."""
    candidates = Destination.objects.filter(type=Push.type, settings_json__contains=json.dumps(mark))
    return next((device for device in candidates if device.settings["mark"] == mark), None)


def remove(device: Destination, *, by: Actor) -> None:
    """Remove the device, and its log with it."""
    pruning.empty_log(device)
    with write_transaction():
        if device.owner and Destination.objects.filter(pk=device.pk).delete()[0]:
            if device.failures:
                health.forget_failures(device)
            record(REMOVED, by=by, person=device.owner.username, device=device.settings["label"])


def _name(owner: User, label: str) -> str:
    return f"{owner.username}: {label}"


def _unused(owner: User, label: str) -> str:
    labels = (label if number == 1 else f"{label} ({number})" for number in count(1))
    return next(each for each in labels if not Destination.objects.filter(name=_name(owner, each)).exists())
