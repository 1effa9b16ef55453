"""Holding back the calls to a snoozed flag until its time is up."""

from datetime import timedelta

from django.utils import timezone

from reviews.delivery import outbox
from reviews.delivery.transports import transport_of
from reviews.models import Notice, Request


def hold_back(flag: Request) -> None:
    """Put off all that would go out sooner."""
    for notice in flag.notices.calls().owed().filter(due_at__lt=flag.snoozed_until):
        puts_off(notice)


def puts_off(notice: Notice) -> bool:
    """Put the notice off if it calls to a snoozed flag, and say whether it does."""
    if not (notice.is_call and notice.request and notice.request.is_snoozed):
        return False
    if notice.event == Notice.Event.OPENED and transport_of(notice.destination).hears_everything:
        return False  # a program's record of what opened and closed must stay whole
    later = {"due_at": notice.request.snoozed_until, "held": False, "off_hours": False, "give_up_at": None}
    Notice.objects.filter(pk=notice.pk).update(**later)
    return True


def release(flag: Request) -> None:
    """Make what a snooze held back due, before it is ended early. The throttle then judges it afresh."""
    if not (flag.snoozed_until and flag.is_snoozed):
        return
    for notice in flag.notices.calls().owed().filter(due_at=flag.snoozed_until).select_related("destination"):
        earliest = flag.created_at + timedelta(seconds=notice.destination.after)
        Notice.objects.filter(pk=notice.pk).update(due_at=max(timezone.now(), earliest))
        outbox.wake([notice.destination_id])
