"""Keeping notices back outside the hours of a destination, or of the person whose device it is."""

from collections.abc import Iterable
from datetime import datetime

from django.db.models import Exists, OuterRef
from django.utils import timezone

from reviews.delivery import outbox
from reviews.delivery.transports import transport_of
from reviews.hours import Schedule
from reviews.models import Destination, Notice

Event = Notice.Event
# The others wake nobody, as a closing does, or someone is waiting for them, as for a test.
_FOLDABLE = (Event.OPENED, Event.REMINDER, Event.NOTIFIED, Event.POSTED)
_DISTURBING = (*_FOLDABLE, Event.DIGEST, Event.PERSONAL)


def keep_back(destination: Destination, schedule: Schedule, notice: Notice) -> bool:
    """If this notice must wait for the hours to begin, put it off with all others that must, and say so."""
    now = timezone.now()
    if notice.event not in _DISTURBING or (opens := schedule.next_open(now)) <= now:
        return False
    if notice.urgent and schedule.critical_anytime:
        if notice.held:  # from before critical ones were let through
            notice.held = False
            notice.save(update_fields=["held"])
        return False
    _put_off(destination, opens, critical_too=not schedule.critical_anytime)
    return True


def _put_off(destination: Destination, until: datetime, *, critical_too: bool) -> None:
    due = destination.notices.due().filter(event__in=_DISTURBING)
    if not critical_too:
        due = due.filter(urgent=False)
    if not destination.window:  # every raise of a flag is owed then, and by morning one is enough
        same = Notice.objects.calls().owed().filter(request=OuterRef("request"), place=OuterRef("place"))
        earlier = same.filter(destination=destination, id__lt=OuterRef("id"))
        due.calls().filter(Exists(earlier), attempts=0).drop("The same is waiting for the hours to begin.")
    if transport_of(destination).digests:
        due.filter(event__in=_FOLDABLE, reached="").update(held=True)
    due.update(off_hours=True, due_at=until, give_up_at=None)


def reconsider(destination_ids: Iterable[int]) -> None:
    """Make what was kept back due again, after hours have changed. It then goes by the new ones."""
    ids = list(destination_ids)
    if Notice.objects.owed().filter(destination__in=ids, off_hours=True).update(due_at=timezone.now()):
        outbox.wake(ids)
