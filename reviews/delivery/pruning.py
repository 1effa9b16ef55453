"""Keeping the delivery log from growing for ever."""

from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from audit.db.writing import write_transaction
from reviews.models import Destination, Notice
from reviews.models.delivery import NoticeQuerySet

KEPT_FOR = timedelta(days=90)  # well past the longest window, which goes by what was sent
_AT_A_TIME = 200  # others get the write lock in between
_SETTLED = [Notice.Status.SENT, Notice.Status.FAILED, Notice.Status.DROPPED]


def prune() -> None:
    before = timezone.now() - KEPT_FOR
    in_use = Notice.objects.filter(_request_is_in_use(before))
    for destination in Destination.objects.all():
        old = _settled(destination).filter(due_at__lt=before)
        _delete(
            old.exclude(sent_at__gte=before)
            .exclude(give_up_at__gte=before)
            .exclude(Exists(in_use.filter(pk=OuterRef("pk"))))
            .exclude(Exists(in_use.filter(digest=OuterRef("pk"))))
        )


def empty_log(destination: Destination) -> None:
    """Delete a destination's settled notices, a few at a time.

    Before a removal, whose own transaction would otherwise hold up every writer for a long log.
    """
    _delete(_settled(destination))


def _settled(destination: Destination) -> NoticeQuerySet:
    """What was in a digest goes only with that digest."""
    return destination.notices.filter(status__in=_SETTLED).exclude(digest__isnull=False)


def _delete(notices: NoticeQuerySet) -> None:
    while ids := list(notices.values_list("pk", flat=True)[:_AT_A_TIME]):
        _delete(Notice.objects.filter(digest__in=ids))  # one digest can hold thousands
        with write_transaction():
            Notice.objects.filter(pk__in=ids).delete()


def _request_is_in_use(before: datetime) -> Q:
    """Matches the notices of open or recent requests.

    Its reminders and its closing go by what was told before, and its card shows that.
    """
    is_recent = Q(request__decided_at=None) | Q(request__decided_at__gte=before)
    is_owed = Exists(Notice.objects.owed().filter(request=OuterRef("request")))
    return Q(request__isnull=False) & (is_recent | Q(is_owed))
