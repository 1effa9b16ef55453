"""Writing down how an attempt went, and what follows from it."""

import logging
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django.db.models import F, OuterRef, Subquery
from django.utils import timezone

from reviews.delivery import devices, health, outbox
from reviews.delivery.failure import NotSent
from reviews.delivery.transports import transport_of
from reviews.models import Destination, Notice, Request
from reviews.models.delivery import NoticeQuerySet
from reviews.models.words import Status
from reviews.text.marks import one_line
from reviews.text.masking import mask

logger = logging.getLogger(__name__)

Event = Notice.Event
FIRST_RETRY_SECONDS = 4
LONGEST_BACKOFF_SECONDS = 900
LONGEST_PAUSE_SECONDS = 3600
GIVE_UP_AFTER = timedelta(hours=24)


def begin(batch: Sequence[Notice]) -> None:
    """Count the attempts beforehand, so that a crash leaves a trace. Call it in a write transaction."""
    by_severity: dict[str, list[UUID]] = defaultdict(list)
    for notice in batch:
        notice.attempts += 1
        by_severity[notice.request.severity if notice.request else ""].append(notice.pk)
        if notice.event == Event.DIGEST:
            current = Request.objects.filter(pk=OuterRef("request")).values("severity")
            notice.members.calls().update(severity=Subquery(current))
    for severity, ids in by_severity.items():
        Notice.objects.filter(pk__in=ids).update(attempts=F("attempts") + 1, severity=severity)


def record(destination: Destination, batch: Sequence[Notice], results: Sequence[str | NotSent]) -> None:
    """Write down how a batch went.

    In a write transaction. Only the last result can be a failure, and notices beyond it were not tried.
    """
    if untried := [notice.pk for notice in batch[len(results) :]]:
        Notice.objects.filter(pk__in=untried).update(attempts=F("attempts") - 1)
    by_receipt: dict[str, list[Notice]] = defaultdict(list)
    for notice, result in zip(batch, results, strict=False):
        if isinstance(result, str):
            by_receipt[result[:255]].append(notice)
    for receipt, notices in by_receipt.items():
        _sent(destination, notices, receipt)
    if isinstance(results[-1], NotSent):
        _failed(destination, batch[len(results) - 1], results[-1])


def _sent(destination: Destination, notices: Sequence[Notice], receipt: str) -> None:
    rows = Notice.objects.filter(pk__in=[notice.pk for notice in notices])
    if not rows.update(status=Notice.Status.SENT, sent_at=timezone.now(), receipt=receipt, detail=""):
        return  # the destination was removed meanwhile
    for notice in notices:
        _mark_members_told(notice)
    if destination.failures:
        health.forget_failures(destination)
    for arrived in _calls_in(notices):
        history = _history(destination, arrived)
        made_good = _drop_made_good(arrived, history)
        _call_again_later(destination, arrived, [call for call in history if call.pk not in made_good])


def _failed(destination: Destination, notice: Notice, failure: NotSent) -> None:
    reason = _without_credentials(str(failure), destination)
    logger.warning("Notice %s to %r failed: %s", notice.pk, destination.name, reason)
    as_tried = {name: getattr(destination, name) for name in ("pk", "sealed", "settings_json")}
    if not (failure.reached or Destination.objects.filter(**as_tried).exists()):
        return  # it was changed meanwhile, so the answer is the old address's, and the notice is still due
    now, row = timezone.now(), Notice.objects.filter(pk=notice.pk)
    pause = timedelta(seconds=min(failure.retry_after, LONGEST_PAUSE_SECONDS))
    retry_at = now + max(pause, _backoff(notice.attempts))
    give_up_at = notice.give_up_at or now + GIVE_UP_AFTER
    final = not failure.retryable or notice.event in Notice.TRIED_ONCE or retry_at >= give_up_at
    change = {"status": Notice.Status.FAILED} if final else {"due_at": retry_at}
    if not row.update(detail=reason, give_up_at=give_up_at, **change):
        return
    if failure.reached:
        # It counts as told, or each raise of a flag would go again to those who have it.
        row.update(reached="\n".join([*notice.reached.splitlines(), *failure.reached]), sent_at=now)
        _mark_members_told(notice)
    if failure.gone and destination.owner_id:
        devices.remove(destination, by=health.DELIVERY)
        return
    # Whoever sent a test is looking at its result already.
    health.note_failure(destination, reason, pause=pause, alert=final and notice.event != Event.TEST)
    if failure.gone:
        health.switch_off(destination)
    for missed in _calls_in([notice] if final else []):
        _call_again_later(destination, missed, _history(destination, missed))


def _mark_members_told(notice: Notice) -> None:
    if notice.event == Event.DIGEST:
        notice.members.filter(status=Notice.Status.FOLDED).update(sent_at=timezone.now())


def _backoff(attempts: int) -> timedelta:
    longest = min(FIRST_RETRY_SECONDS * 2 ** min(attempts - 1, 16), LONGEST_BACKOFF_SECONDS)
    return timedelta(seconds=random.uniform(longest / 2, longest))


def _calls_in(notices: Sequence[Notice]) -> Iterator[NoticeQuerySet]:
    """The calls among them, and those in each digest."""
    if plain := [notice.pk for notice in notices if notice.is_call]:
        yield Notice.objects.filter(pk__in=plain)
    yield from (notice.members.calls() for notice in notices if notice.event == Event.DIGEST)


def _history(destination: Destination, calls: NoticeQuerySet) -> list[Notice]:
    """Every call to this destination about the same requests."""
    return list(Notice.objects.calls().filter(request__in=calls.values("request")).to(destination))


def _drop_made_good(arrived: NoticeQuerySet, history: Sequence[Notice]) -> set[UUID]:
    """Drop the failed calls that say what has now arrived, and return their ids.

    An outage leaves a failure for each reminder or raise. Retried, they would all say the same again.
    """
    if not (failures := [call for call in history if call.is_troubled]):
        return set()
    said = {(call.request_id, call.event, call.place) for call in arrived}
    repeats = {call.pk for call in failures if (call.request_id, call.event, call.place) in said}
    Notice.objects.filter(pk__in=repeats).drop("Another attempt got through.")
    return repeats


def _call_again_later(destination: Destination, about: NoticeQuerySet, history: Sequence[Notice]) -> None:
    """Owe the next reminder for each of these calls whose request still waits."""
    if not (destination.window and transport_of(destination).reminds):
        return
    # Here and not in the query, where SQLite would begin with all that is pending.
    calls = about.values_list("request", "request__status", "subject", "urgent", "asker", named=True)
    waiting: dict[UUID | None, Any] = {
        call.request: call for call in calls if call.request__status == Status.PENDING
    }
    told = {call.request_id for call in history if call.sent_at}
    for call in history:
        if call.status == Notice.Status.OWED:
            waiting.pop(call.request_id, None)
            if call.event == Event.OPENED and call.request_id in told and not call.attempts:
                # An admin's retry has overtaken the second chance that the failure set up.
                Notice.objects.filter(pk=call.pk).update(event=Event.REMINDER)
    due_at = timezone.now() + timedelta(seconds=destination.window)
    reminders = [
        outbox.draft(
            destination,
            Event.REMINDER if request_id in told else Event.OPENED,
            request_id=request_id,
            asker=earlier.asker,
            subject=earlier.subject,
            urgent=earlier.urgent,
            due_at=due_at,
        )
        for request_id, earlier in waiting.items()
    ]
    outbox.enqueue(reminders)


def _without_credentials(reason: str, destination: Destination) -> str:
    """The reason, fit to store. A service may quote what it was sent."""
    for secret in (destination.credentials or {}).values():
        parts = [secret]
        if secret.startswith(("http://", "https://")):
            url = urlsplit(secret)
            parts += [url.path, url.query, url.password or ""]
        for part in parts:
            if len(part) > 3:  # a shorter one would match ordinary words
                reason = reason.replace(part, "[hidden]")
    return one_line(mask(reason), 300)
