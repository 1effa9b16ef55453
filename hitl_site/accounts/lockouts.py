"""Who is locked out by wrong passwords, as django-axes counts them."""

from datetime import datetime, timedelta

from axes.models import AccessAttempt
from axes.utils import reset
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Min, Sum
from django.utils import timezone

from audit.db.writing import write_transaction
from audit.trail import Actor, event_type, record

UNLOCKED = event_type("person.unlocked", "Lockout lifted")


def locked_until() -> dict[str, datetime]:
    """By user name, for those who are locked out from at least one address."""
    pause = timedelta(hours=settings.AXES_COOLOFF_TIME)
    locks = (
        AccessAttempt.objects.filter(attempt_time__gt=timezone.now() - pause)
        .values("username", "ip_address")
        .annotate(failures=Sum("failures_since_start"), since=Min("attempt_time"))
        .filter(failures__gte=settings.AXES_FAILURE_LIMIT)
        .order_by("since")
    )
    return {str(lock["username"]): lock["since"] + pause for lock in locks}


def unlock(user: User, *, by: Actor) -> None:
    with write_transaction():
        if reset(username=user.username):
            record(UNLOCKED, by=by, person=user.username)
