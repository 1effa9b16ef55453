"""The small pieces that every page shares."""

import secrets
from datetime import UTC, datetime
from itertools import pairwise

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import mark_safe

from reviews.text.marks import marked
from reviews.web import previews

register = template.Library()
register.filter("marked", marked)
register.filter("preview", previews.preview)
register.filter("command", previews.command)

_UNITS = ((86400, "d"), (3600, "h"), (60, "min"), (1, "s"))


@register.filter
def span(seconds: float) -> str:
    """A length of time in at most two units, such as "4 min" or "1 h 59 min"."""
    step = next((small for (size, _), (small, _) in pairwise(_UNITS) if seconds >= size), 1)
    return _in_two_units(int(seconds / step + 0.5) * step)


def _in_two_units(seconds: float) -> str:
    parts: list[str] = []
    for size, unit in _UNITS:
        count, seconds = divmod(seconds, size)
        if count or parts:
            parts.append(f"{int(count)} {unit}" if count else "")
    return " ".join(parts[:2]).strip() or "0 s"


def _relative(ahead: float) -> str:
    """Time that is left is never overstated. Hours and days gone by are rounded to the nearest."""
    if ahead >= 1:
        return f"in {_in_two_units(ahead if ahead < 60 else ahead // 60 * 60)}"
    if ahead > -60:
        return "just now"
    size = next(size for size, _ in _UNITS if -ahead >= size)
    return f"{_in_two_units(int(-ahead / size + (0.5 if size > 60 else 0)) * size)} ago"


@register.simple_tag
def when(moment: datetime | None) -> str:
    """Such as "4 min ago" or "in 2 h". times.js keeps it current, in the same words."""
    if not moment:
        return ""
    return _time(moment, "data-relative", _relative((moment - timezone.now()).total_seconds()))


@register.simple_tag
def clock(moment: datetime) -> str:
    """The time of day, which times.js turns into the reader's own."""
    return _time(moment, "data-clock", f"{moment.astimezone(UTC):%H:%M:%S} UTC")


@register.simple_tag
def day(moment: datetime) -> str:
    """The date, which times.js turns into the reader's own."""
    utc = moment.astimezone(UTC)
    return _time(moment, "data-day", f"{utc:%A}, {utc.day} {utc:%B %Y}")


def _time(moment: datetime, mode: str, words: str) -> str:
    utc = moment.astimezone(UTC)
    stamp, exact = utc.isoformat(timespec="milliseconds"), f"{utc:%Y-%m-%d %H:%M:%S} UTC"
    return format_html('<time datetime="{}" title="{}" {}>{}</time>', stamp, exact, mode, words)


@register.simple_tag
def level(word: str) -> str:
    """A risk or a severity: the only things that get a colour, and never without the word."""
    return format_html('<span class="badge level-{0}">{0}</span>', word) if word else ""


@register.simple_tag
def form_id() -> str:
    """Tells a form that is sent twice from a new one. The CSRF token cannot: page.js replaces it."""
    return format_html('<input type="hidden" name="form_id" value="{}">', secrets.token_hex(16))


@register.simple_tag(takes_context=True)
def current(context: template.RequestContext, *paths: str) -> str:
    """Marks a nav link while the page is at or under one of the paths."""
    here = context.request.path
    is_here = any(here == path or here.startswith(f"{path}/") for path in paths)
    return mark_safe(' aria-current="page"') if is_here else ""
