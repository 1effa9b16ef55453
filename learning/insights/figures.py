"""What the Insights page shows. The database does the counting, over one of a few bounded periods."""

import math
import statistics
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from django.db.models import Case, Count, F, FloatField, Func, Q, QuerySet, TextField, Value, When
from django.utils import timezone
from django.utils.dateformat import format as format_date

from learning.insights.charts import Chart, stacked_columns
from reviews import access
from reviews.access import Principal
from reviews.models.words import Kind, Pattern, Status

PERIODS = {1: "24 hours", 7: "7 days", 30: "30 days", 90: "90 days"}
MOST_ROWS = 20

_WAITS = {"<10 s": 10, "<1 min": 60, "<5 min": 300, "<30 min": 1800, "<2 h": 7200}
_LONGER = "longer"
_BY_A_PERSON = Q(decided_by__gt="")
_BY_A_GRANT = Q(granted_by__gt="")
# A waiting call that a grant settled keeps the pattern `review`, though nobody was asked about it.
_PATTERN_GOT = Case(
    When(_BY_A_GRANT & Q(proceed=True), then=Value(Pattern.AUTO.value)),
    When(_BY_A_GRANT, then=Value(Pattern.BLOCK.value)),
    default=F("pattern"),
)


def percentage(part: int, whole: int) -> str:
    """To one decimal, rounded once. Only all is 100%, and only none is 0%."""
    if not whole:
        return "\N{EN DASH}"
    tenths = (2000 * part + whole) // (2 * whole)
    if 0 < part < whole and tenths in (0, 1000):
        return ">99.9%" if tenths else "<0.1%"
    return f"{tenths / 10:g}%"


class SecondsBetween(Func):
    """Later first. Django's own subtraction of times calls back into Python for each row on SQLite."""

    template, arg_joiner = "EXTRACT(EPOCH FROM %(expressions)s)::float", " - "
    output_field = FloatField()

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        template = "ROUND((julianday(%(expressions)s)) * 86400, 3)"
        return self.as_sql(compiler, connection, template=template, arg_joiner=") - julianday(", **extra)


@dataclass(frozen=True)
class Rates:
    """What became of the actions that waited for a person."""

    name: str
    approved: int
    edited: int
    rejected: int
    expired: int

    @property
    def decided(self) -> int:
        return self.approved + self.edited + self.rejected

    @property
    def shares(self) -> list[tuple[str, float, float, str]]:
        """For each verdict, where its part of the bar begins, how wide it is, and its percentage."""
        shares, start = [], 0.0
        for verdict in ("approved", "edited", "rejected"):
            share = 100 * getattr(self, verdict) / self.decided if self.decided else 0.0
            words = percentage(getattr(self, verdict), self.decided)
            shares.append((verdict, round(start, 2), round(share, 2), words))
            start += share
        return shares


@dataclass(frozen=True)
class Saving:
    basis: str
    learned: str
    saved: int
    spot_checks: int
    failed: int  # spot checks that a person rejected or edited
    needed_review: int


class Figures:
    def __init__(self, who: Principal, days: int, agent: str = "") -> None:
        now = timezone.now().astimezone(UTC)
        hour = now.replace(minute=0, second=0, microsecond=0)
        self._hourly = days == 1
        last, step = (hour, timedelta(hours=1)) if self._hourly else (hour.replace(hour=0), timedelta(days=1))
        # The period runs back from now, so the first and the last column each hold part of their day or hour.
        self._starts = [last - step * back for back in range(24 if self._hourly else days, -1, -1)]
        self.in_period = access.requests(who).filter(created_at__gte=now - timedelta(days=days))
        if agent:
            self.in_period = self.in_period.filter(agent__name=agent)

    def _column_of(self, starts: list[datetime], first: int = 0) -> Case | Value:
        """A binary search in SQL. Truncating dates would call back into Python for each row on SQLite."""
        if len(starts) == 1:
            return Value(first)
        half = len(starts) // 2
        earlier = When(created_at__lt=starts[half], then=self._column_of(starts[:half], first))
        return Case(earlier, default=self._column_of(starts[half:], first + half))

    @cached_property
    def _counts(self) -> list[tuple[int, str, str, int]]:
        columns = self.in_period.exclude(kind__in=[Kind.FLAG, Kind.NOTICE]).annotate(
            column=self._column_of(self._starts), got=_PATTERN_GOT
        )
        return list(columns.values_list("column", "got", "status").annotate(count=Count("*")))

    def _over_time(self, series: list[str], counts: list[tuple[int, str, int]]) -> Chart:
        columns: list[dict[str, int]] = [defaultdict(int) for _ in self._starts]
        for column, name, count in counts:
            columns[column][name] += count
        labels = [format_date(start, "H:i" if self._hourly else "j M") for start in self._starts]
        rows = list(zip(labels, columns, strict=True))
        sliver_is_used = any(column == 0 for column, *_ in self._counts)
        return stacked_columns(series, rows if sliver_is_used else rows[1:])

    @cached_property
    def patterns(self) -> Chart:
        counts = [(column, pattern, count) for column, pattern, _, count in self._counts]
        return self._over_time(Pattern.values, counts)

    @cached_property
    def expiries(self) -> Chart:
        counts = [(column, status, count) for column, _, status, count in self._counts]
        return self._over_time([Status.EXPIRED.value], counts)

    @property
    def asked(self) -> int:
        return self.patterns.totals[Pattern.QUESTION] + self.patterns.totals[Pattern.REVIEW]

    @property
    def unasked(self) -> int:
        return self.patterns.totals[Pattern.AUTO] + self.patterns.totals[Pattern.NOTIFY]

    @property
    def unasked_share(self) -> str:
        return percentage(self.unasked, self.patterns.total)

    @property
    def expired_share(self) -> str:
        return percentage(self.expiries.total, self.asked)

    def _decided(self) -> QuerySet[Any]:
        waited = SecondsBetween("decided_at", "created_at")
        return self.in_period.filter(_BY_A_PERSON).exclude(kind=Kind.FLAG).annotate(waited=waited)

    @cached_property
    def waits(self) -> Chart:
        limits = [When(waited__lt=limit, then=Value(name)) for name, limit in _WAITS.items()]
        bands = self._decided().annotate(band=Case(*limits, default=Value(_LONGER)))
        counts = dict(bands.values_list("band").annotate(count=Count("*")))
        rows = [(name, {"decided": counts.get(name, 0)}) for name in [*_WAITS, _LONGER]]
        return stacked_columns(["decided"], rows)

    def _waits_ranked(self, first: int, last: int) -> list[float]:
        """Counted from 0, shortest first."""
        waits = self._decided().order_by("waited").values_list("waited", flat=True)
        return list(waits[max(first, 0) : last + 1])

    @cached_property
    def median_wait(self) -> float | None:
        middle = self._waits_ranked((self.waits.total - 1) // 2, self.waits.total // 2)
        return statistics.mean(middle) if middle else None

    @cached_property
    def slow_wait(self) -> float | None:
        """Nine decisions in ten came within this."""
        rank = math.ceil(self.waits.total * 9 / 10) - 1
        return next(iter(self._waits_ranked(rank, rank)), None)

    def _rates(self, by: str) -> list[Rates]:
        closed = (_BY_A_PERSON & ~Q(status=Status.DONE)) | Q(status=Status.EXPIRED)
        rows = (
            self.in_period.filter(closed, kind=Kind.ACTION)
            .values_list(by)
            .annotate(
                approved=Count("id", filter=Q(proceed=True) & ~Q(status=Status.EDITED)),
                edited=Count("id", filter=Q(status=Status.EDITED)),
                rejected=Count("id", filter=_BY_A_PERSON & Q(proceed=False)),
                expired=Count("id", filter=Q(status=Status.EXPIRED)),
            )
        )
        busiest = rows.order_by((F("approved") + F("edited") + F("rejected") + F("expired")).desc(), by)
        return [Rates(*row) for row in busiest[:MOST_ROWS]]

    @cached_property
    def by_tool(self) -> list[Rates]:
        return self._rates("tool")

    @cached_property
    def by_agent(self) -> list[Rates]:
        return self._rates("agent__name")

    @cached_property
    def savings(self) -> list[Saving]:
        """What each rule, threshold and grant let through without asking anyone."""
        through = Q(status=Status.AUTO_APPROVED)
        rows = (
            self.in_period.filter(through | Q(spot_check=True))
            .annotate(
                decider=Case(
                    When(_BY_A_GRANT, then=Value("grant")), default="basis", output_field=TextField()
                )
            )
            .values_list("decider", "learned")
            .annotate(
                saved=Count("id", filter=through),
                spot_checks=Count("id", filter=Q(spot_check=True)),
                failed=Count("id", filter=Q(spot_check=True, status__in=[Status.REJECTED, Status.EDITED])),
                needed_review=Count("id", filter=Q(feedback="needed_review")),
            )
        )
        return [Saving(*row) for row in rows.order_by("-saved", "decider")]
