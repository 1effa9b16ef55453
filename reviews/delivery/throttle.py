"""What goes out now, later, in a digest or never. Only the holder of the lease asks, so nothing races."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Max
from django.utils import timezone

from reviews.delivery import off_hours, outbox, snoozes
from reviews.delivery.filters import may_hear, of_other_teams
from reviews.delivery.owners import Owner, owner_of
from reviews.delivery.transports import COMMAND, transport_of
from reviews.models import Destination, Notice, Request
from reviews.models.delivery import POSTS, UNATTENDED, NoticeQuerySet
from reviews.models.words import SEVERITIES, Kind, Status, severity_rank

Event = Notice.Event
OF_A_TEAM = "It belongs to a team that this destination does not name."
MINUTE = timedelta(minutes=1)
CALLS_A_MINUTE = 5
GATHERING = timedelta(seconds=5)  # so that a burst's first digest has more than one line


def sift(destination: Destination, due: Sequence[Notice]) -> tuple[list[Notice], list[Notice]]:
    """The notices that were dealt with, and those of them to send now.

    It stops before a notice whose fate depends on how an earlier one of the same batch goes.
    """
    taken, admitted, seen = [], [], set[object]()
    owner = owner_of(destination)
    schedule = owner.availability.schedule if owner else destination.schedule
    for notice in due:
        ties = {notice.is_call and notice.request_id, destination.window and notice.subject}
        if any(ties & seen):
            break
        seen |= ties
        taken.append(notice)
        if snoozes.puts_off(notice):
            continue
        if off_hours.keep_back(destination, schedule, notice):
            break
        if _admits(destination, owner, notice):
            admitted.append(notice)
        elif notice.held:  # others have been folded with it
            break
    return taken, admitted


def _admits(destination: Destination, owner: Owner | None, notice: Notice) -> bool:
    """True if the notice is to be sent now. Otherwise it has been dropped, put off or folded."""
    if notice.held and notice.off_hours and _held_with(destination, notice)[:2].count() == 1:
        notice.held = False  # by itself it says more than a digest of one line would
        _only(notice).update(held=False)
    if notice.held:
        _fold(destination, notice)
        return False
    if reason := _needless(destination, owner, notice):
        _only(notice).drop(reason)
        return False
    if notice.reached:  # the others have it, so the rest get the same
        return True
    if notice.event == Event.NOTIFIED:
        return _admits_notified(destination, notice)
    if notice.event == Event.POSTED:
        return _admits_posted(destination, notice)
    if notice.request and notice.is_call:
        return _admits_flag(destination, notice, notice.request) and _admits_in_burst(destination, notice)
    return True


def _only(notice: Notice) -> NoticeQuerySet:
    return Notice.objects.filter(pk=notice.pk)


def _needless(destination: Destination, owner: Owner | None, notice: Notice) -> str:
    if destination.type == COMMAND and _command_was_unset(notice):
        return "HITL_NOTIFY_COMMAND is no longer set."
    if owner and (reason := owner.why_not_told(notice)):
        return reason
    if not owner and _is_of_another_team(destination, notice):
        return OF_A_TEAM
    if notice.event == Event.CLOSED:
        return _needless_closing(destination, notice)
    if notice.event == Event.DIGEST and notice.subject in ("", UNATTENDED):
        notice.members.exclude(request__status=Status.PENDING).drop(outbox.SETTLED)
        return "" if notice.members.filter(status=Notice.Status.FOLDED).exists() else outbox.SETTLED
    if notice.request and notice.event == Event.PERSONAL:
        return "" if notice.request.is_pending else outbox.SETTLED
    if notice.request is None or not notice.is_call:
        return ""
    # A flag's reminder can be news: a raise, or a rise in severity.
    is_news = notice.event == Event.OPENED or notice.request.kind == Kind.FLAG
    if not notice.request.is_pending:
        return "" if is_news and transport_of(destination).hears_everything else outbox.SETTLED
    return "" if is_news or destination.window else "Reminders were switched off."


def _is_of_another_team(destination: Destination, notice: Notice) -> bool:
    """Whether the destination may not hear of it.

    Asked again before sending, since an agent can join a team while its notices wait.
    """
    if notice.event == Event.DIGEST:
        folded = notice.members.filter(status=Notice.Status.FOLDED)
        return bool(folded.filter(of_other_teams(destination)).drop(OF_A_TEAM)) and not folded.exists()
    return notice.request is not None and not may_hear(destination, notice.request.agent)


def _command_was_unset(notice: Notice) -> bool:
    # A worker of its own may lack the setting by a slip, so there a first notice fails where admins see it.
    return not settings.NOTIFY_COMMAND.strip() and (not settings.REDIS_URL or notice.event == Event.REMINDER)


def _needless_closing(destination: Destination, notice: Notice) -> str:
    if notice.request is None:
        return "More has come to wait since." if outbox.digest_is_open(destination, notice.place) else ""
    if transport_of(destination).edits:
        told = destination.notices.filter(request=notice.request, receipt__gt="")
        if not told.exists():
            return "There is no message to edit."
    if notice.place:
        there = destination.notices.calls().filter(place=notice.place)
        if there.filter(request__status=Status.PENDING).exists():
            return "Another flag is still open there."
        if not there.filter(attempts__gt=0).exists():
            return outbox.SETTLED
    return ""


def _last_in_window(destination: Destination, notice: Notice, **more: object) -> datetime | None:
    """When something on the same subject was last sent, if that was within the window."""
    if not (notice.subject and destination.window):
        return None
    began = timezone.now() - timedelta(seconds=destination.window)
    return _latest(destination.notices.filter(subject=notice.subject, sent_at__gt=began, **more))


def _latest(notices: NoticeQuerySet) -> datetime | None:
    latest: datetime | None = notices.aggregate(at=Max("sent_at"))["at"]
    return latest


def _last_as_grave(destination: Destination, notice: Notice, severity: str) -> datetime | None:
    """When the same was last told within the window, at this severity or a higher one."""
    return _last_in_window(destination, notice, severity__in=SEVERITIES[severity_rank(severity) :])


def _admits_posted(destination: Destination, notice: Notice) -> bool:
    if _last_as_grave(destination, notice, notice.severity):
        repeats = destination.notices.due().filter(subject=notice.subject, severity=notice.severity)
        repeats.filter(reached="").drop("The same was told a short while ago.")
        return False
    if notice.urgent or not transport_of(destination).digests:
        return True
    now = timezone.now()
    posts = destination.notices.filter(event=Event.POSTED, urgent=False)
    gathering = posts.owed().filter(held=True).values_list("due_at", flat=True).first()
    if gathering is None and posts.filter(sent_at__gt=now - MINUTE).count() < CALLS_A_MINUTE:
        return True
    _only(notice).update(held=True, due_at=gathering or now + MINUTE)
    return False


def _admits_flag(destination: Destination, notice: Notice, request: Request) -> bool:
    if not (told_at := _last_as_grave(destination, notice, request.severity)):
        return True
    if request.is_pending:
        _only(notice).update(due_at=told_at + timedelta(seconds=destination.window))
    else:
        _only(notice).drop(outbox.SETTLED)
    return False


def _admits_notified(destination: Destination, notice: Notice) -> bool:
    first = _last_in_window(destination, notice, event=Event.NOTIFIED, digest=None)
    if first is None:
        return True
    rest = destination.notices.due().filter(subject=notice.subject, event=Event.NOTIFIED, held=False)
    rest.filter(reached="").update(held=True, due_at=first + timedelta(seconds=destination.window))
    return False


def _admits_in_burst(destination: Destination, notice: Notice) -> bool:
    if notice.urgent or not transport_of(destination).digests:
        return True
    now = timezone.now()
    calls = destination.notices.calls()
    gathering = calls.owed().filter(held=True).values_list("due_at", flat=True).first()
    lately = calls.filter(sent_at__gt=now - MINUTE, urgent=False)
    if gathering is None and lately.count() < CALLS_A_MINUTE:
        return True
    due_at = gathering or now + GATHERING
    # Flags come here one by one, because each has its own window to pass first.
    (_only(notice) | calls.due().filter(urgent=False, subject="", reached="")).update(
        held=True, due_at=due_at
    )
    return False


def _held_with(destination: Destination, notice: Notice) -> NoticeQuerySet:
    """All that would share a digest with this notice, itself included."""
    held = destination.notices.due().filter(held=True)
    if notice.event == Event.NOTIFIED:
        return held.filter(event=Event.NOTIFIED, subject=notice.subject)
    return held.filter(event=Event.POSTED) if notice.event == Event.POSTED else held.calls()


def _fold(destination: Destination, notice: Notice) -> None:
    """Make one digest of all that was held with this notice."""
    held = _held_with(destination, notice)
    digests = destination.notices.filter(event=Event.DIGEST)
    if notice.event == Event.NOTIFIED:
        digest = digests.create(destination=destination, event=Event.DIGEST, subject=notice.subject)
    elif notice.event == Event.POSTED:
        digest = digests.create(destination=destination, event=Event.DIGEST, subject=POSTS)
    else:
        digests, now = digests.filter(subject=""), timezone.now()
        if last := _latest(digests.filter(sent_at__gt=now - MINUTE)):
            held.update(due_at=last + MINUTE)
            return
        digest = _digest_of_calls(destination, held, digests)
    if notice.off_hours:
        _only(digest).update(off_hours=True)
    held.update(status=Notice.Status.FOLDED, held=False, digest=digest)


def _digest_of_calls(destination: Destination, held: NoticeQuerySet, digests: NoticeQuerySet) -> Notice:
    """The digest for these calls.

    One that is being tried again takes the newcomers in, unless some people have it already.
    """
    retried = digests.owed().filter(reached="").first()
    digest = Notice(destination=destination, event=Event.DIGEST)
    if transport_of(destination).closes_digests:
        # News needs an incident of its own: someone may have acknowledged the last. Reminders join theirs.
        earlier = Notice.objects.filter(request__in=held.values("request"), digest__attempts__gt=0)
        place = earlier.to(destination).order_by("id").values_list("digest__place", flat=True).last()
        is_news = place is None or held.filter(event=Event.OPENED).exists()
        digest.place = digest.pk.hex if is_news else str(place)
        if retried and is_news and retried.place != retried.pk.hex:
            retried = None
    if retried is None:
        digest.save(force_insert=True)
    return retried or digest
