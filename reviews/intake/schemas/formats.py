"""The values of `format` that are checked. As in Pydantic, a time needs no zone."""

import re
from collections.abc import Callable
from datetime import date, datetime, time
from ipaddress import IPv4Address, IPv6Address
from typing import NamedTuple
from uuid import UUID

from pydantic_core import MultiHostUrl, Url

_DATE = r"\d{4}-\d\d-\d\d"
_TIME = r"\d\d:\d\d(:\d\d(\.\d+)?)?([Zz]|[+-]\d\d:?\d\d)?"
_DURATION = r"[-+]?P(?=.)([\d.]+Y)?([\d.]+M)?([\d.]+W)?([\d.]+D)?(T(?=.)([\d.]+H)?([\d.]+M)?([\d.]+S)?)?"


class Format(NamedTuple):
    demand: str
    outline: str = ".+"
    parse: Callable[[str], object] = str

    def takes(self, text: str) -> bool:
        try:
            self.parse(text.upper())
        except ValueError:
            return False
        return re.fullmatch(self.outline, text) is not None


_ID = "Give an identifier such as 123e4567-e89b-42d3-a456-426614174000."
FORMATS = {
    "date": Format("Give a date as year-month-day, such as 2030-12-31.", _DATE, date.fromisoformat),
    "time": Format("Give a time of day, such as 14:30:00.", _TIME, time.fromisoformat),
    "date-time": Format(
        "Give a date and a time, such as 2030-12-31T14:30:00Z.",
        f"{_DATE}[Tt ]{_TIME}",
        datetime.fromisoformat,
    ),
    "duration": Format("Give a length of time, such as P3D for 3 days or PT90M for 90 minutes.", _DURATION),
    "email": Format(
        "Give a mail address, such as name@example.com.", r"[^\s@,;<>]+@[^\s@.,;]+(\.[^\s@.,;]+)+"
    ),
    "uri": Format("Give a whole address, such as https://example.com/page.", parse=Url),
    "multi-host-uri": Format("Give a whole address, such as postgres://db.example.com.", parse=MultiHostUrl),
    "ipv4": Format("Give an IP address, such as 192.0.2.1.", parse=IPv4Address),
    "ipv6": Format("Give an IPv6 address, such as 2001:db8::1.", parse=IPv6Address),
    **{f"uuid{version}": Format(_ID, parse=UUID) for version in ("", *"1345678")},
}
