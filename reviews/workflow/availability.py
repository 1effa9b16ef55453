"""A person's change to their own hours."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User

from audit.db.writing import write_transaction
from audit.trail import Actor, event_type, record
from reviews.delivery import off_hours
from reviews.models import Availability

CHANGED = event_type("person.hours_changed", "Hours changed")


def set_availability(user: User, wishes: Mapping[str, Any], *, by: Actor) -> None:
    """`wishes` are columns of `Availability`. What their devices were owed then goes by the new ones."""
    with write_transaction():
        stored = Availability.objects.filter(user=user).first() or Availability(user_id=user.pk)
        if not (changes := {name: new for name, new in wishes.items() if getattr(stored, name) != new}):
            return
        Availability.objects.update_or_create(user=user, defaults=changes)
        said = {name: new.isoformat() if isinstance(new, datetime) else new for name, new in changes.items()}
        record(CHANGED, by=by, person=user.username, **said)
        off_hours.reconsider(user.devices.values_list("pk", flat=True))
