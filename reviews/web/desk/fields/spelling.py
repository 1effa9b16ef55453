"""Between values and what people type: numbers, dates and JSON."""

import re
import unicodedata
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from reviews.text import exact_json
from reviews.text.marks import hidden_in

_NUMBER = re.compile(r"([-+]?)(?=\.?\d)0*(\d*)(?:\.(\d*))?([eE][-+]?\d{1,3})?", re.ASCII)
_DAY, _CLOCK = r"\d{4}-\d\d-\d\d", r"\d\d:\d\d(?::\d\d)?"
_FRACTION_AND_ZONE = r"(?:\.\d+)?(?P<zone>Z|[+-]\d\d:?\d\d)?"
# By `format`: the type of the browser's control, what it can show, and the class that checks it.
MOMENTS: dict[str, tuple[str, str, type[date | time]]] = {
    "date": ("date", f"(?P<shown>{_DAY})(?P<zone>)", date),
    "time": ("time", f"(?P<shown>{_CLOCK}){_FRACTION_AND_ZONE}", time),
    "date-time": ("datetime-local", f"(?P<shown>{_DAY}[T ]{_CLOCK}){_FRACTION_AND_ZONE}", datetime),
}


class Mistyped(ValueError):
    """Its message tells the person how to mend it."""


def as_source(value: Any) -> str:
    """JSON that a text box shows and sends back without loss."""
    source = exact_json.pretty(value)
    characters = list(source)
    for at in hidden_in(source, code=True):
        units = characters[at].encode("utf-16-be").hex(" ", 2).split()
        characters[at] = "".join(f"\\u{unit}" for unit in units)
    return "".join(characters)


def from_source(text: str) -> Any:
    try:
        return exact_json.parse(text)
    except exact_json.BadJson as error:
        raise Mistyped(str(error)) from None


def fits_a_text_box(text: str, *, code: bool) -> bool:
    """Whether a text box would neither change nor hide any of it."""
    mixed_line_ends = "\r\n" in text and "\n" in text.replace("\r\n", "")
    return not mixed_line_ends and not hidden_in(text.replace("\r\n", "\n"), code=code)


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def digits_of(typed: str) -> str:
    """The number as JSON spells it. A comma is refused, since 1,500 means two things."""
    text = unicodedata.normalize("NFKC", typed).replace("\N{MINUS SIGN}", "-").strip()
    if not (found := _NUMBER.fullmatch(text)):
        advice = (
            " Use a point for decimals, and nothing between thousands." if re.search("[, ']", text) else ""
        )
        raise Mistyped(f"Give a number, such as 12 or 12.5.{advice}")
    sign, whole, fraction, exponent = found.groups("")
    return f"{sign.strip('+')}{whole or 0}{'.' if fraction else ''}{fraction}{exponent}"


def whole_number(typed: str) -> int:
    number = Decimal(digits_of(typed))
    if number != number.to_integral_value():
        raise Mistyped("Give a whole number.")
    return int(from_source(f"{number.to_integral_value():f}"))


def decimal_number(typed: str) -> Any:
    """A number, or its digits as text if an agent that reads it as a float would round it."""
    digits = digits_of(typed)
    return from_source(digits) if Decimal(repr(float(digits))) == Decimal(digits) else digits


def split_moment(text: str, format_name: str) -> tuple[str, str] | None:
    """What the browser's control shows of it, to the second, and its zone. None if it is no such moment."""
    _, outline, sort = MOMENTS[format_name]
    if not (found := re.fullmatch(outline, text, re.ASCII)):
        return None
    try:
        return sort.fromisoformat(found["shown"]).isoformat(), found["zone"] or ""
    except ValueError:
        return None


def in_utc(local: str, zone_name: str) -> str:
    """A date and time of that zone, in the one spelling that both zod and Pydantic take."""
    try:
        moment = datetime.fromisoformat(local).replace(tzinfo=ZoneInfo(zone_name or "UTC")).astimezone(UTC)
    except (LookupError, OSError, OverflowError, ValueError):
        raise Mistyped("This cannot be read in your time zone. Give it as JSON.") from None
    return moment.isoformat().replace("+00:00", "Z")
