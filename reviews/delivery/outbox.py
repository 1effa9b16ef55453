"""Writing down what is owed. The workflow calls these inside the request's transaction, after saving."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Least
from django.utils import timezone

from audit.db import rows
from audit.db.writing import write_transaction
from reviews.delivery.filters import lets_by
from reviews.delivery.owners import devices_that_hear_of
from reviews.delivery.transports import COMMAND, transport_of
from reviews.models import Callback, Destination, Notice, Request
from reviews.models.delivery import COMMAND_NAME
from reviews.models.words import Kind, Status
from reviews.runtime import background
from reviews.triage.words import Pattern, Risk

Event = Notice.Event
SETTLED = "It was settled first."
_OF_A_CALL = ("pk", "destination", "request", "status", "created_at", "due_at", "attempts", "place", "digest")
_NOT_HELD = {"held": False, "off_hours": False}


def destinations(*, callbacks_of: Sequence[int] = ()) -> list[Destination]:
    """Those that admins set up, and in the same query those for the callbacks of these agents.

    The command is among them only while HITL_NOTIFY_COMMAND is set.
    """
    wanted = "owner_id IS NULL AND agent_id IS NULL"
    if callbacks_of:
        wanted += f" OR agent_id IN ({rows.slots(callbacks_of)})"
    stored = rows.select(Destination, f"WHERE {wanted} ORDER BY name", callbacks_of)
    if not settings.NOTIFY_COMMAND.strip():
        return [row for row in stored if row.type != COMMAND]
    if all(row.type != COMMAND for row in stored):
        with write_transaction():
            stored.append(Destination.objects.get_or_create(type=COMMAND, name=COMMAND_NAME)[0])
    return stored


def _has_devices() -> bool:
    return bool(rows.run("SELECT 1 FROM reviews_destination WHERE owner_id > 0 LIMIT 1"))


def created(requests: Sequence[Request]) -> None:
    news = [request for request in requests if request.is_pending or _is_only_told(request)]
    if not news:
        return
    owed = []
    for destination, request, place in _recipients(news):
        if request.is_pending:
            owed.append(call(destination, request, Event.OPENED, place))
        elif transport_of(destination).notifies and not (destination.after or destination.only_waiting):
            owed.append(_telling(destination, request))
    enqueue(owed)


def closed(requests: Sequence[Request]) -> None:
    if not requests:
        return
    stored = destinations(callbacks_of=list({request.agent_id for request in requests}))
    _call_all_back(requests, {row.agent_id: row for row in stored if row.agent_id})
    if not (everywhere := [row for row in stored if not row.agent_id]) and not _has_devices():
        return
    # By request alone: with more conditions SQLite would rather read a destination's whole history.
    calls = defaultdict(list)
    for each in Notice.objects.calls().filter(request__in=requests).values_list(*_OF_A_CALL, named=True):
        calls[each.destination].append(each)
    if devices := calls.keys() - {each.pk for each in everywhere}:
        everywhere += Destination.objects.filter(pk__in=devices, owner__isnull=False)
    now, needless, hurried = timezone.now(), [], []
    for destination in everywhere:
        for each in (each for each in calls[destination.pk] if each.status == Notice.Status.OWED):
            # The clock that made it may be ahead of this one.
            is_due = each.due_at <= max(now, each.created_at)
            if is_due and transport_of(destination).hears_everything:
                hurried.append(each.pk)  # or the closing would overtake the news that it had opened
            elif not each.attempts:
                needless.append(each.pk)
    Notice.objects.filter(pk__in=needless).drop(SETTLED)
    Notice.objects.filter(pk__in=hurried).update(urgent=True, due_at=Least("due_at", now))
    enqueue([closing for each in everywhere for closing in _closings(each, requests, calls[each.pk])])


def _call_all_back(requests: Sequence[Request], by_agent: dict[int, Destination]) -> None:
    if by_id := {request.pk: request for request in requests if request.agent_id in by_agent}:
        for callback in Callback.objects.filter(request__in=by_id):
            request = by_id[callback.request_id]
            call_back(by_agent[request.agent_id], request, callback)


def call_back(destination: Destination, request: Request, callback: Callback) -> None:
    enqueue([about(destination, request, Event.CALLBACK, place=str(callback.pk))])


def flag_raised_again(request: Request, *, severity_rose: bool) -> None:
    for destination, _, place in _recipients([request]):
        calls = request.notices.calls().filter(destination=destination, place=place)
        last = calls.exclude(status=Notice.Status.OWED).order_by("id").last()
        waiting = calls.owed()
        if last is None and not waiting.exists():
            enqueue([call(destination, request, Event.OPENED, place)])
            continue
        failed = last is not None and last.carrier.status == Notice.Status.FAILED and not last.sent_at
        repeats = transport_of(destination).reminds
        if repeats and not destination.window and last is not None and not failed:
            enqueue([call(destination, request, Event.REMINDER, place)])
        elif failed or (repeats and (severity_rose or not destination.window)):
            _call_again(destination, request, place, first=last is None)


def flag_cleared(request: Request) -> None:
    """Ends the window, so that the next raise is news again."""
    shared = Notice.objects.filter(subject=_flag_subject(request))
    shared.filter(Q(request=request) | Q(sent_at__isnull=False)).update(subject="")
    # Another agent's flag may have kept quiet only because this one had been told.
    for notice in shared.owed().filter(event=Event.OPENED, attempts=0).select_related("destination"):
        due_at = notice.created_at + timedelta(seconds=notice.destination.after)
        Notice.objects.filter(pk=notice.pk).update(due_at=due_at)


def call(destination: Destination, request: Request, event: str, place: str) -> Notice:
    """An unsaved notice that the request waits, due as soon as the destination's `after` allows."""
    return about(
        destination,
        request,
        event,
        place=place,
        urgent=_is_critical(request),
        subject=_flag_subject(request) if request.kind == Kind.FLAG else "",
        due_at=timezone.now() + _still_to_wait(destination, request),
    )


def draft(destination: Destination, event: str, **columns: Any) -> Notice:
    """An unsaved notice. A batch of posts can owe thousands, which the ORM would be slow to make."""
    return rows.new(Notice, destination_id=destination.pk, event=str(event), **columns)


def about(destination: Destination, request: Request, event: str, **columns: Any) -> Notice:
    """An unsaved notice about a request."""
    return draft(destination, event, request_id=request.pk, asker=request.agent_id, **columns)


def enqueue(notices: Sequence[Notice]) -> None:
    rows.insert(notices)
    now = timezone.now()
    wake({notice.destination_id for notice in notices if notice.due_at <= now})


def wake(destination_ids: Iterable[int]) -> None:
    for destination_id in destination_ids:
        background.start_task("reviews.deliver", destination_id)


def _call_again(destination: Destination, request: Request, place: str, *, first: bool) -> None:
    calls = request.notices.calls().filter(destination=destination, place=place)
    told = first or any(each.sent_at for each in calls)
    again = call(destination, request, Event.REMINDER if told else Event.OPENED, place)
    if not destination.window and again.due_at <= timezone.now():
        enqueue([again])  # with no window, every raise is told
    elif calls.owed().filter(attempts=0).update(due_at=again.due_at, urgent=again.urgent, **_NOT_HELD):
        wake([destination.pk])
    else:
        enqueue([again])


def _closings(destination: Destination, requests: Sequence[Request], calls: Sequence[Any]) -> list[Notice]:
    """`calls` has the columns `_OF_A_CALL`, of every call to this destination about these requests."""
    transport = transport_of(destination)
    if not transport.follows_up(destination.settings):
        return []
    # An attempt that failed, or is still under way, may have arrived all the same.
    places = {(each.request, each.place) for each in calls if each.attempts or each.place}
    if transport.hears_everything:
        places |= {
            (request.pk, "")
            for request in requests
            if _place(destination, request) is not None and not _still_to_wait(destination, request)
        }
    by_id = {request.pk: request for request in requests}
    owed = [
        about(destination, by_id[request_id], Event.CLOSED, place=place, urgent=True)
        for request_id, place in sorted(places)
    ]
    if transport.closes_digests:
        digests = Notice.objects.filter(pk__in={each.digest for each in calls} - {None}, attempts__gt=0)
        owed += [
            draft(destination, Event.CLOSED, place=place, urgent=True)
            for place in sorted(set(digests.values_list("place", flat=True)))
            if not digest_is_open(destination, place)
        ]
    return owed


def digest_is_open(destination: Destination, place: str) -> bool:
    """Whether anything still waits that was told in a digest at this place."""
    digested = destination.notices.filter(request=OuterRef("pk"), digest__attempts__gt=0, digest__place=place)
    return Request.objects.pending().filter(Exists(digested)).exists()


def _recipients(requests: Sequence[Request]) -> Iterator[tuple[Destination, Request, str]]:
    """Each destination and device with each of the requests that it hears of, and the place there."""
    for destination in destinations():
        for request in requests:
            if (place := _place(destination, request)) is not None:
                yield destination, request, place
    waiting = [request for request in requests if request.is_pending]
    if waiting and _has_devices():
        for device, request in devices_that_hear_of(waiting):
            yield device, request, ""


def _place(destination: Destination, request: Request) -> str | None:
    """Where in the destination the request is told; None if it is not."""
    if destination.enabled and lets_by(destination, request):
        return transport_of(destination).place(destination.settings, request)
    return None


def _still_to_wait(destination: Destination, request: Request) -> timedelta:
    """What is left of the destination's `after`. A clock that is behind must not add to it."""
    age = max(timezone.now() - request.created_at, timedelta(0))
    return max(timedelta(seconds=destination.after) - age, timedelta(0))


def _is_only_told(request: Request) -> bool:
    return request.pattern == Pattern.NOTIFY and request.status in (Status.AUTO_APPROVED, Status.POSTED)


def _telling(destination: Destination, request: Request) -> Notice:
    """An unsaved notice of something that does not wait."""
    if request.kind != Kind.NOTICE:
        subject = _subject("notify", request.agent.name, request.tool)
        return about(destination, request, Event.NOTIFIED, subject=subject)
    posted = request.asked["notice"]
    named = [posted["kind"] or "", posted["target"] or ""]
    # With neither a kind nor a target, only the same words from the same agent are a repeat.
    same = named if any(named) else [request.agent.name, request.title, request.preview]
    return about(
        destination,
        request,
        Event.POSTED,
        urgent=_is_critical(request),
        subject=_subject("notice", *same, *_team_of(request)),
        severity=request.severity,
    )


def _is_critical(request: Request) -> bool:
    return request.level == Risk.CRITICAL


def _flag_subject(request: Request) -> str:
    flag = request.asked.get("flag", {})
    return _subject("flag", flag.get("kind", ""), flag.get("target", ""), *_team_of(request))


def _team_of(request: Request) -> list[str]:
    """For a subject, so that one team's flag or notice never silences another's."""
    return [f"team {request.agent.team_id}"] if request.agent.team_id else []


def _subject(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
