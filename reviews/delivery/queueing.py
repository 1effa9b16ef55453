"""The order in which a destination gets what is due: urgent notices first, and agents in turns."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain, zip_longest

from reviews.delivery import needless
from reviews.models import Destination, Notice, Request

_ORDINARY_SHARE = 8  # one place in so many, so that a flood of closings cannot stop all the rest

# By destination, the urgent notices served in a row. It outlasts a batch, which may be of one notice.
_urgent_in_a_row = Counter[int]()


def next_due(destination: Destination, most: int) -> list[Notice]:
    """Up to `most` notices in the order to send them, with what the throttle reads of their requests."""
    urgent = _in_turns(destination, most - most // _ORDINARY_SHARE, urgent=True)
    ordinary = _in_turns(destination, max(most - len(urgent), 1), urgent=False)
    if not ordinary:
        del _urgent_in_a_row[destination.pk]  # they have kept nothing waiting
    due = _interleaved(urgent, ordinary, _urgent_in_a_row[destination.pk])[:most]
    outlines = Request.objects.select_related("agent__team").only(*needless.REQUEST_FIELDS, "snoozed_until")
    requests = outlines.in_bulk({each.request_id for each in due if each.request_id})
    for notice in due:
        notice.request = requests.get(notice.request_id)
    return due


def pass_turn(destination: Destination, served: Sequence[Notice]) -> None:
    """Remember whose turn this was, so that the next begins with another agent."""
    for notice in served:
        _urgent_in_a_row[destination.pk] = _urgent_in_a_row[destination.pk] + 1 if notice.urgent else 0
    last = [notice for notice in served if notice.urgent == served[0].urgent][-1]
    if last.asker != destination.last_asker:
        Destination.objects.filter(pk=destination.pk).update(last_asker=last.asker)


def _interleaved(urgent: list[Notice], ordinary: list[Notice], in_a_row: int) -> list[Notice]:
    """The ordinary ones have their places among the others, as the end of a batch may never be reached."""
    due = list(urgent)
    first = max(_ORDINARY_SHARE - 1 - in_a_row, 0)
    for number, notice in enumerate(ordinary):
        due.insert(first + number * _ORDINARY_SHARE, notice)
    return due


def _in_turns(destination: Destination, most: int, *, urgent: bool) -> list[Notice]:
    """One from each agent and round again, beginning after the agent who was served last."""
    # For `urgent=`, Django writes the bare column, by which SQLite cannot search the index `notice_by_turn`.
    due = Notice.objects.due().filter(destination=destination, urgent__in=[urgent])
    waiting = due.order_by("asker").values_list("asker", flat=True).distinct()
    askers = sorted(waiting, key=lambda asker: asker <= destination.last_asker)[:most]
    oldest_first = due.order_by("due_at", "id")
    lines = [oldest_first.filter(asker=asker)[: math.ceil(most / len(askers))] for asker in askers]
    return list(filter(None, chain(*zip_longest(*lines))))[:most]
