"""The counts of one period, for one person: kept stretches where they are true, and the rest counted now."""

import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, TypeVar

from django.db.models import Case, Q, QuerySet, Sum, Value, When
from django.utils import timezone

from audit.db.reading import snapshot
from learning.insights import stretches
from learning.insights.counting import ALIKE_IN, COUNTS, Listed, subtotals
from learning.models import LeftOpen, Stretch, Subtotal
from reviews import access
from reviews.access import Principal
from reviews.models import Agent, Request
from reviews.models.words import Kind

PERIODS = {1: "24 hours", 7: "7 days", 30: "30 days", 90: "90 days"}

Row = dict[str, Any]  # see `counting.subtotals`
Key = TypeVar("Key", bound=Hashable)


class Period:
    def __init__(self, who: Principal, days: int, agent: Agent | None = None) -> None:
        now = timezone.now()
        self.hours = 1 if days == 1 else 24
        self.since = now - timedelta(days=days)
        # The period runs back from now, so the first and the last column each hold part of their day or hour.
        last, step = stretches.column_start(now, self.hours), timedelta(hours=self.hours)
        self.starts = [last - step * back for back in range(days * 24 // self.hours, -1, -1)]
        requests, kept = access.requests(who), Subtotal.objects.filter(access.visible(who))
        if agent:
            requests, kept = requests.narrowed_to(agent), kept.filter(agent=agent)
        with snapshot():
            whole = [each for each in stretches.kept(self.hours, self.since) if each.start >= self.since]
            true = stretches.still_true(whole)
            live = list(self._count_live(requests, true))
            kept = kept.filter(stretch__in=true)
            waits = Listed("waits", filter=~Q(waits=""))
            self.rows: list[Row] = [*live, *_added_up(kept, ALIKE_IN, list(COUNTS), waits=waits)]
            self.rows_in_time: list[Row] = [row for row in live if row["kind"] != Kind.NOTICE]
            by_time = ("created_at", "got")
            for row in _added_up(kept.exclude(kind=Kind.NOTICE), by_time, ["requests", "expired"]):
                column = (row["created_at"] - self.starts[0]) // step
                self.rows_in_time.append(row | {"column": min(column, len(self.starts) - 1)})
            self.agent_names = dict(Agent.objects.values_list("id", "name"))

    def _count_live(self, requests: QuerySet[Request], counted: Sequence[Stretch]) -> Iterator[Row]:
        for start, end in stretches.gaps(counted, self.since):
            gap = requests.filter(created_at__gte=start, **{"created_at__lt": end} if end else {})
            first = sum(each <= start for each in self.starts) - 1
            starts = [each for each in self.starts[first:] if not end or each < end]
            yield from subtotals(gap.annotate(column=_column_of(starts, first)), "column")
        left_open = requests.filter(id__in=LeftOpen.objects.filter(stretch__in=counted).values("request"))
        if counted:
            yield from subtotals(left_open.annotate(column=_column_of(self.starts)), "column")

    def totals(self, key: Callable[[Row], Key | None]) -> dict[Key, Counter[str]]:
        """`COUNTS` for each key. A row whose key is None is left out."""
        totals: dict[Key, Counter[str]] = {}
        for row in self.rows:
            if (name := key(row)) is not None:
                total = totals.setdefault(name, Counter())
                for count in COUNTS:
                    total[count] += row[count]
        return totals

    def waits(self) -> list[float]:
        """The seconds that each decision of a person took, shortest first."""
        return sorted(wait for row in self.rows if row["waits"] for wait in json.loads(f"[{row['waits']}]"))


def _added_up(kept: QuerySet[Subtotal], by: Sequence[str], counts: Sequence[str], **more: Any) -> list[Row]:
    columns: dict[str, Any] = {name: Sum(name) for name in counts}
    totals = kept.values_list(*by).annotate(**{f"all_{name}": how for name, how in (columns | more).items()})
    return [dict(zip([*by, *counts, *more], row, strict=True)) for row in totals]


def _column_of(starts: Sequence[datetime], first: int = 0) -> Case | Value:
    """A binary search in SQL. Truncating dates would call back into Python for each row on SQLite."""
    if len(starts) == 1:
        return Value(first)
    half = len(starts) // 2
    earlier = When(created_at__lt=starts[half], then=_column_of(starts[:half], first))
    return Case(earlier, default=_column_of(starts[half:], first + half))
