"""Writing down how an attempt went, and what follows from it."""

import logging
import random
from datetime import timedelta
from urllib.parse import urlsplit

from django.db.models import OuterRef, Subquery
from django.utils import timezone

from audit.db.writing import write_transaction
from reviews.delivery import outbox
from reviews.delivery.failure import NotSent
from reviews.delivery.transports import transport_of
from reviews.models import Alert, Destination, Notice, Request
from reviews.models.delivery import NoticeQuerySet
from reviews.models.words import Status
from reviews.text.marks import one_line
from reviews.text.masking import mask

logger = logging.getLogger(__name__)

Event = Notice.Event
FIRST_RETRY_SECONDS = 4
LONGEST_GAP_SECONDS = 900
LONGEST_PAUSE_SECONDS = 3600
PATIENCE = timedelta(hours=24)
FAILURES_BEFORE_ALERT = 3


def begin(notice: Notice) -> None:
    notice.attempts += 1
    notice.give_up_at = notice.give_up_at or timezone.now() + PATIENCE
    notice.severity = notice.request.severity if notice.request else ""
    notice.save(update_fields=["attempts", "give_up_at", "severity"])
    if notice.event == Event.DIGEST:
        severity = Request.objects.filter(pk=OuterRef("request")).values("severity")
        notice.members.calls().update(severity=Subquery(severity))


def sent(destination: Destination, notice: Notice, receipt: str) -> None:
    with write_transaction():
        now = timezone.now()
        row = Notice.objects.filter(pk=notice.pk)
        if not row.update(status=Notice.Status.SENT, sent_at=now, receipt=receipt[:255], detail=""):
            return  # the destination was removed meanwhile
        if notice.event == Event.DIGEST:
            notice.members.filter(status=Notice.Status.FOLDED).update(sent_at=now)
        if destination.failures:
            forget_failures(destination)
        _drop_made_good(destination, notice)
        _call_again_later(destination, notice)


def failed(destination: Destination, notice: Notice, failure: NotSent) -> None:
    reason = _without_credentials(str(failure), destination)
    logger.warning("Notice %s to %r failed: %s", notice.pk, destination.name, reason)
    with write_transaction():
        now = timezone.now()
        pause = timedelta(seconds=min(failure.retry_after, LONGEST_PAUSE_SECONDS))
        retry_at = now + max(pause, _gap(notice.attempts))
        passing = failure.passing and notice.event not in (Event.TEST, Event.REPLY)
        final = not (passing and notice.give_up_at and retry_at < notice.give_up_at)
        change = {"status": Notice.Status.FAILED} if final else {"due_at": retry_at}
        if not Notice.objects.filter(pk=notice.pk).update(detail=reason, **change):
            return
        failures = destination.failures + 1
        Destination.objects.filter(pk=destination.pk).update(
            failures=failures, last_error=reason, paused_until=now + pause if pause else None
        )
        # Whoever sent a test is looking at its result already.
        if (final and notice.event != Event.TEST) or failures >= FAILURES_BEFORE_ALERT:
            text = f"Notices to {destination.name} are failing. {reason}"
            Alert.objects.update_or_create(
                key=destination.alert_key, defaults={"text": text, "path": destination.get_absolute_url()}
            )
        if final:
            _call_again_later(destination, notice)


def forget_failures(destination: Destination) -> None:
    Destination.objects.filter(pk=destination.pk).update(failures=0, last_error="", paused_until=None)
    Alert.objects.filter(key=destination.alert_key).delete()


def _gap(attempts: int) -> timedelta:
    longest = min(FIRST_RETRY_SECONDS * 2 ** min(attempts - 1, 16), LONGEST_GAP_SECONDS)
    return timedelta(seconds=random.uniform(longest / 2, longest))


def _calls_in(notice: Notice) -> NoticeQuerySet:
    if notice.event == Event.DIGEST:
        return notice.members.calls()
    return Notice.objects.filter(pk=notice.pk) if notice.is_call else Notice.objects.none()


def _history(destination: Destination, calls: NoticeQuerySet) -> list[Notice]:
    """Every call to this destination about the same requests."""
    # By request alone: given the destination too, SQLite would rather read that one's whole history.
    everywhere = Notice.objects.calls().filter(request__in=calls.values("request"))
    return [call for call in everywhere if call.destination_id == destination.pk]


def _drop_made_good(destination: Destination, notice: Notice) -> None:
    """An outage leaves a failure for each reminder or raise. Retried, they would all say the same again."""
    arrived = _calls_in(notice)
    if failures := [call for call in _history(destination, arrived) if call.is_troubled]:
        said = {(call.request_id, call.event, call.place) for call in arrived}
        repeats = [call.pk for call in failures if (call.request_id, call.event, call.place) in said]
        Notice.objects.filter(pk__in=repeats).drop("Another attempt got through.")


def _call_again_later(destination: Destination, notice: Notice) -> None:
    """Owe the next reminder for whatever this notice, or this digest, was about."""
    if not (destination.window and transport_of(destination).reminds):
        return
    about = _calls_in(notice)
    waiting = {earlier.request_id: earlier for earlier in about.filter(request__status=Status.PENDING)}
    calls = _history(destination, about)
    told = {call.request_id for call in calls if call.sent_at}
    for call in calls:
        if call.status == Notice.Status.OWED:
            waiting.pop(call.request_id, None)
            if call.event == Event.OPENED and call.request_id in told and not call.attempts:
                # An admin's retry has overtaken the second chance that the failure set up.
                Notice.objects.filter(pk=call.pk).update(event=Event.REMINDER)
    due_at = timezone.now() + timedelta(seconds=destination.window)
    reminders = [
        Notice(
            destination=destination,
            request_id=request_id,
            event=Event.REMINDER if request_id in told else Event.OPENED,
            subject=earlier.subject,
            urgent=earlier.urgent,
            due_at=due_at,
        )
        for request_id, earlier in waiting.items()
    ]
    outbox.enqueue(reminders)


def _without_credentials(reason: str, destination: Destination) -> str:
    """A service may quote what it was sent."""
    for secret in (destination.credentials or {}).values():
        parts = [secret]
        if secret.startswith(("http://", "https://")):
            url = urlsplit(secret)
            parts += [url.path, url.query, url.password or ""]
        for part in parts:
            if len(part) > 3:  # a shorter one would match ordinary words
                reason = reason.replace(part, "[hidden]")
    return one_line(mask(reason), 300)
