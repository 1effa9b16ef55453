"""Deciding several requests one by one, and saying in words what became of them."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID

from django.template.defaultfilters import pluralize

from reviews import access, workflow
from reviews.access import Principal
from reviews.errors import Refused
from reviews.models import Request
from reviews.models.words import Kind, Status


def decide_each(ids: Sequence[UUID], choice: workflow.Choice, *, by: Principal) -> dict[UUID, str]:
    """The new status of each on which the choice was recorded: someone else may have come first on some."""
    recorded = {}
    for request_id in ids:
        with suppress(Refused):
            recorded[request_id] = workflow.decide(request_id, choice, by=by, bulk=True).status
    return recorded


def ending(item: Request) -> str:
    """How a closed request ended: "approved by ann", "expired"."""
    if item.granted_by:
        return f"{'allowed' if item.proceed else 'refused'} for the run by {item.granted_by}"
    is_sent_back = item.status == Status.CHANGES_REQUESTED
    status = "sent back for changes" if is_sent_back else item.status_words.lower()
    return f"{status} by {item.decided_by}" if item.decided_by else status


def what_came_of(item: Request) -> str:
    """In a word or two. A call that was let through has not always worked."""
    if item.outcome and not item.outcome["ok"]:
        return "failed" if item.status == Status.AUTO_APPROVED else f"{item.status}, but failed"
    if (item.kind, item.status, item.proceed) == (Kind.ACTION, Status.ANSWERED, False):
        return "told to hold"
    return "waiting" if item.is_pending else item.status_words.lower()


def what_was_recorded(recorded: dict[UUID, str]) -> str:
    counts = Counter(recorded.values())
    waiting = counts.pop(Status.PENDING, 0)
    said = [f"{status.capitalize()} {count} request{pluralize(count)}." for status, count in counts.items()]
    if waiting:
        still = pluralize(waiting, "it still waits,they still wait")
        said.append(
            f"Your approval of {waiting} request{pluralize(waiting)} is in; {still} for a second person."
        )
    return " ".join(said) or "Nothing was changed."


def what_was_missed(who: Principal, ids: Sequence[UUID]) -> str:
    """What became of requests on which the person's choice was not recorded; empty if there are none."""
    closed = access.requests(who).filter(id__in=ids, decided_at__isnull=False)
    counts = Counter(map(ending, closed.only("kind", "status", "proceed", "decided_by", "granted_by")))
    said = [f"{count} {pluralize(count, 'was,were')} already {how}." for how, count in counts.items()]
    if left := len(ids) - counts.total():
        said.append(f"{left} could not be decided this way, and still {pluralize(left, 'waits,wait')}.")
    return " ".join(said)
