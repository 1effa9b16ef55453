"""Whether a notice is still wanted. Requests, rights, filters and wishes all change while it waits."""

from django.conf import settings

from reviews.delivery import callbacks, outbox
from reviews.delivery.filters import lets_by, may_hear
from reviews.delivery.owners import Owner
from reviews.delivery.transports import COMMAND, transport_of
from reviews.models import Destination, Notice
from reviews.models.delivery import NoticeQuerySet
from reviews.models.request_queries import CONTENT_FIELDS
from reviews.models.words import Kind, Status

Event = Notice.Event
_FILTERED = (Event.OPENED, Event.REMINDER, Event.NOTIFIED, Event.POSTED)
# All that `reason_to_drop` reads of the request of a notice that can be in a digest.
REQUEST_FIELDS = ("agent", "kind", "status", "severity", "risk", "policy_risk", "group", "first_approver")
_LIKENESS = ("event", *(f"request__{name}" for name in REQUEST_FIELDS))


def reason_to_drop(destination: Destination, owner: Owner | None, notice: Notice) -> str:
    """Empty if it is wanted. A digest loses the lines that are not."""
    if notice.event == Event.CALLBACK:
        return callbacks.reason_to_drop(destination, notice)
    if destination.type == COMMAND and _command_was_unset(notice):
        return "HITL_NOTIFY_COMMAND is no longer set."
    if notice.event == Event.DIGEST:
        lines = notice.members.filter(status=Notice.Status.FOLDED)
        reason = drop_among(destination, owner, lines)
        return "" if lines.exists() else reason or outbox.SETTLED
    if reason := owner.why_not_told(notice) if owner else _why_filtered_out(destination, notice):
        return reason
    if notice.event == Event.CLOSED:
        return _needless_closing(destination, notice)
    if notice.request and notice.event in (Event.PERSONAL, Event.UNATTENDED):
        return "" if notice.request.is_pending else outbox.SETTLED
    if notice.request is None or not notice.is_call:
        return ""
    # A flag's reminder can be news: a raise, or a rise in severity.
    is_news = notice.event == Event.OPENED or notice.request.kind == Kind.FLAG
    if not notice.request.is_pending:
        return "" if is_news and transport_of(destination).hears_everything else outbox.SETTLED
    return "" if is_news or destination.window else "Reminders were switched off."


def drop_among(destination: Destination, owner: Owner | None, notices: NoticeQuerySet) -> str:
    """Drop those that are not wanted, and return one of the reasons.

    There can be thousands, so one of each like kind is judged for all.
    """
    last = ""
    for likeness in list(notices.values(*_LIKENESS).distinct()):
        alike = notices.filter(**likeness)
        outlined = alike.select_related("request__agent__team")
        sample = outlined.defer(*(f"request__{name}" for name in CONTENT_FIELDS))[0]
        if reason := reason_to_drop(destination, owner, sample):
            alike.drop(reason)
            last = reason
    return last


def _why_filtered_out(destination: Destination, notice: Notice) -> str:
    if notice.request is None:
        return ""
    if not may_hear(destination, notice.request.agent, notice.request.group):
        return "It belongs to a person or a team that this destination does not name."
    if notice.event not in _FILTERED:
        return ""
    is_unwanted = destination.only_waiting and not notice.is_call
    return "The filters leave it out now." if is_unwanted or not lets_by(destination, notice.request) else ""


def _command_was_unset(notice: Notice) -> bool:
    # A worker of its own may lack the setting by a slip, so there a first notice fails where admins see it.
    return not settings.NOTIFY_COMMAND.strip() and (not settings.REDIS_URL or notice.event == Event.REMINDER)


def _needless_closing(destination: Destination, notice: Notice) -> str:
    if notice.request is None and outbox.digest_is_open(destination, notice.place):
        return "More has come to wait since."
    if transport_of(destination).edits:
        sent = destination.notices.filter(receipt__gt="")
        if not (
            sent.filter(request=notice.request) if notice.request else sent.digests(notice.place)
        ).exists():
            return "There is no message to edit."
    if notice.request and notice.place:
        there = destination.notices.calls().filter(place=notice.place)
        if there.filter(request__status=Status.PENDING).exists():
            return "Another flag is still open there."
        if not there.filter(attempts__gt=0).exists():
            return outbox.SETTLED
    return ""
