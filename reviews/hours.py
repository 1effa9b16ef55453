"""Weekly hours, such as "Mon-Fri 09:00-17:00", and when they next begin. Pure: the caller gives the time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple
from zoneinfo import ZoneInfo

EXAMPLE = "Mon-Fri 9:00-17:00"
_DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_WEEK = frozenset(range(7))
_NOON, _DAY = 12 * 60, 24 * 60
_ALIASES = {
    r"\s*(?:[-\u2010-\u2015\u2212]|\b(?:to|until|till|through)\b)\s*": "-",
    r"\b(?:weekdays?|workdays?)\b": "mon-fri",
    r"\bweekends?\b": "sat-sun",
    r"\b(?:daily|every ?day)\b": "mon-sun",
    r"\ball day\b": "0-24",
    r"\bnoon\b": "12pm",
    r"\bmidnight\b": "12am",
    r"\b(?:and|from|on)\b|[,;&]|(?<=[a-z])[.:]": " ",
}
_TIME = r"(\d\d?)(?:[:.h]?(\d\d))? ?(am|pm|h)?"
_PART = re.compile(rf"\s*(?:{_TIME}-{_TIME}|([a-z]+)(?:-([a-z]+))?)(?=\s|$)")


class Span(NamedTuple):
    """In minutes after midnight on one of the days. A span that crosses midnight ends after 1,440."""

    days: frozenset[int]
    start: int
    end: int


@dataclass(frozen=True)
class Schedule:
    """When a person or a destination may be disturbed. With no hours, that is always."""

    hours: str = ""
    time_zone: str = ""
    critical_anytime: bool = True
    away_until: datetime | None = None

    def next_open(self, now: datetime) -> datetime:
        """`now` itself within the hours, and otherwise when they next begin."""
        since = max(now, self.away_until or now)
        return min((max(start, since) for start, end in self._around(since) if end > since), default=since)

    def _around(self, moment: datetime) -> Iterator[tuple[datetime, datetime]]:
        zone = ZoneInfo(self.time_zone or "UTC")
        today = moment.astimezone(zone).date()
        for day in (today + timedelta(days=offset) for offset in range(-1, 15)):
            for span in (span for span in parse(self.hours) if day.weekday() in span.days):
                start, end = _instants(day, span.start, zone)[0], max(_instants(day, span.end, zone))
                if start < end:
                    yield start, end


def _instants(day: date, minutes: int, zone: ZoneInfo) -> list[datetime]:
    """Both readings of a time on the wall. They differ in an hour that the clocks skip or repeat."""
    wall = datetime.combine(day, time(), zone) + timedelta(minutes=minutes)
    return [wall.replace(fold=fold).astimezone(UTC) for fold in (0, 1)]


@lru_cache(maxsize=1024)
def parse(text: str) -> tuple[Span, ...]:
    """Read days, each followed by their times. Raises ValueError with a sentence for people."""
    groups: list[tuple[set[int], list[tuple[int, int]]]] = []
    parts = list(_parts(text))
    for is_days, run in groupby(parts, key=lambda part: bool(part[7])):
        if is_days:
            groups.append(({day for part in run for day in _days(part[7], part[8])}, []))
        else:
            groups = groups or [(set(), [])]
            groups[-1][1].extend(map(_times, run))
    if groups and not groups[0][0] and not groups[-1][1]:  # as in "9-17 Mon-Fri"
        pairs = zip(groups[1:], groups, strict=False)
        groups = [(days, times) for (days, _), (_, times) in pairs]
    spans = (Span(frozenset(days or _WEEK), *each) for days, times in groups for each in times or [(0, _DAY)])
    return tuple(dict.fromkeys(spans))


def tidy(text: str) -> str:
    """The hours as they were understood, in the one form that is stored and shown."""
    return "; ".join(
        f"{_spell_days(days)} {', '.join(map(_spell_times, spans))}"
        for days, spans in groupby(parse(text), key=lambda span: span.days)
    )


def _parts(text: str) -> Iterator[re.Match[str]]:
    text = " ".join(text.lower().split()).replace("a.m.", "am").replace("p.m.", "pm")
    for pattern, plain in _ALIASES.items():
        text = re.sub(pattern, plain, text)
    while text := text.strip():
        if not (part := _PART.match(text)):
            raise _unreadable(text.split()[0])
        yield part
        text = text[part.end() :]


def _unreadable(word: str) -> ValueError:
    return ValueError(f"“{word}” is neither a day nor a span of time. Write hours like {EXAMPLE}.")


def _days(first: str, last: str | None) -> list[int]:
    start, end = _day(first), _day(last or first)
    return [(start + step) % 7 for step in range((end - start) % 7 + 1)]


def _day(word: str) -> int:
    for number, name in enumerate(_DAYS):
        if len(word) > 1 and f"{name}s".startswith(word):
            return number
    raise _unreadable(word)


def _times(part: re.Match[str]) -> tuple[int, int]:
    start, end = _minutes(*part.group(1, 2, 3)), _minutes(*part.group(4, 5, 6))
    if not {part[3], part[6]} <= {None, "h"}:
        # In "1-5pm" and "9am-5", the bare time is the nearer of its two readings.
        is_long = (end - start - 1) % _DAY >= _NOON
        if is_long and not part[3] and start < _NOON and not part[1].startswith("0"):
            start += _NOON
        elif is_long and not part[6] and end < _NOON and not part[4].startswith("0"):
            end += _NOON
    elif _reads_two_ways(start, end) and not part[4].startswith("0"):
        raise ValueError(f"“{part[0].strip()}” can be read in two ways. Write 9am-5pm, 9-17 or 22:00-06:00.")
    start %= _DAY
    return start, end if end > start else end + _DAY


def _reads_two_ways(start: int, end: int) -> bool:
    """As "9-5" does, which is an office day to most people, and twenty hours on a 24-hour clock."""
    return 0 < end <= start < 13 * 60


def _minutes(hour: str, minute: str | None, half: str | None) -> int:
    hours, minutes = int(hour), int(minute or 0)
    by_halves = half in ("am", "pm")
    if minutes > 59 or hours * 60 + minutes > _DAY or (by_halves and not 1 <= hours <= 12):
        raise ValueError(f"There is no such time as {hour}:{minutes:02}{half or ''}.")
    return (hours % 12 + 12 * (half == "pm") if by_halves else hours) * 60 + minutes


def _spell_days(days: frozenset[int]) -> str:
    runs = [
        [_DAYS[day][:3].title() for day in run]
        for chosen, run in groupby(range(7), key=days.__contains__)
        if chosen
    ]
    return ", ".join(run[0] if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


def _spell_times(span: Span) -> str:
    end = span.end if span.end <= _DAY else span.end - _DAY
    if _reads_two_ways(span.start, end) and end >= 10 * 60:  # no leading zero would say which is meant
        return "-".join(f"{at // 60}:{at % 60:02}{'am' if at < _NOON else 'pm'}" for at in (span.start, end))
    return "-".join(f"{minutes // 60:02}:{minutes % 60:02}" for minutes in (span.start, end))
