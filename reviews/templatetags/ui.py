"""The small pieces that every page shares."""

from datetime import UTC, datetime

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import mark_safe

from reviews.text.marks import marked

register = template.Library()
register.filter("marked", marked)

_UNITS = ((86400, "d"), (3600, "h"), (60, "min"), (1, "s"))


@register.filter
def span(seconds: float) -> str:
    """A length of time in its largest whole unit, such as "4 min"."""
    size, unit = next((pair for pair in _UNITS if seconds >= pair[0]), _UNITS[-1])
    return f"{int(seconds // size)} {unit}"


@register.simple_tag
def when(moment: datetime | None) -> str:
    """Such as "4 min ago" or "in 2 h". times.js keeps it current, in the same words."""
    if not moment:
        return ""
    ahead = (moment - timezone.now()).total_seconds()
    words = f"in {span(ahead)}" if ahead >= 1 else f"{span(-ahead)} ago" if ahead <= -60 else "just now"
    return _time(moment, "data-relative", words)


@register.simple_tag
def clock(moment: datetime) -> str:
    """The time of day, which times.js turns into the reader's own."""
    return _time(moment, "data-clock", f"{moment.astimezone(UTC):%H:%M:%S} UTC")


def _time(moment: datetime, mode: str, words: str) -> str:
    utc = moment.astimezone(UTC)
    stamp, exact = utc.isoformat(timespec="milliseconds"), f"{utc:%Y-%m-%d %H:%M:%S} UTC"
    return format_html('<time datetime="{}" title="{}" {}>{}</time>', stamp, exact, mode, words)


@register.simple_tag
def level(word: str) -> str:
    """A risk or a severity: the only things that get a colour, and never without the word."""
    return format_html('<span class="badge level-{0}">{0}</span>', word) if word else ""


@register.simple_tag(takes_context=True)
def current(context: template.RequestContext, *paths: str) -> str:
    """Marks a nav link while the page is at or under one of the paths."""
    here = context.request.path
    is_here = any(here == path or here.startswith(f"{path}/") for path in paths)
    return mark_safe(' aria-current="page"') if is_here else ""
