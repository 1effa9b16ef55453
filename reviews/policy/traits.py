"""What can be told of any tool's call from its arguments alone: their names, sizes, hosts and recipients."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from reviews.inspection.http import place_of
from reviews.text import exact_json
from reviews.text.masking.names import says_what_runs, words_of

MOST_VALUES = 500
_LONGEST_TEXT = 100_000
_ADDRESS = re.compile(
    r"[A-Za-z][\w+.-]{1,15}://[^\s\"'<>]{1,2000}|(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}"
)
_NUMBER = re.compile(
    r"\s*[$€£]?\s*([-+]?\d[\d,_]{0,30}(?:\.\d{0,30})?(?:[eE][-+]?\d{1,2})?)\s*(?:[A-Z]{3}|[$€£%])?\s*"
)
_LABELS = {"id", "ids", "uuid", "zip", "postcode", "phone", "sku", "code", "number"}
_RECIPIENTS = {
    "to",
    "cc",
    "bcc",
    "recipient",
    "email",
    "phone",
    "channel",
    "payee",
    "beneficiary",
    "iban",
    "wallet",
}
_RECIPIENTS |= {
    "account",
    "destination",
    "address",
    "host",
    "hostname",
    "domain",
    "server",
    "url",
    "endpoint",
}


@dataclass
class Traits:
    arguments: set[str] = field(default_factory=set)  # dotted paths; the items of a list share one
    shapes: set[tuple[str, str]] = field(
        default_factory=set
    )  # each path with its type, or with true or false
    numbers: dict[str, tuple[float, float]] = field(
        default_factory=dict
    )  # the least and the most at each path
    recipients: set[str] = field(default_factory=set)  # hosts, mail addresses, accounts
    domains: set[str] = field(default_factory=set)  # of those hosts and mail addresses
    code: set[str] = field(default_factory=set)  # commands and queries
    is_complete: bool = True  # false if there was too much to go through


def traits_of(args: Mapping[str, Any]) -> Traits:
    traits = Traits()
    values = list(islice(_values(args, ""), MOST_VALUES + 1))
    traits.is_complete = len(values) <= MOST_VALUES
    for path, value in values:
        words = [
            word.removesuffix("s") if word != "address" else word
            for word in words_of(path.rpartition(".")[2][-64:])
        ]
        is_recipient = bool(_RECIPIENTS.intersection(words))
        if is_recipient and isinstance(value, int) and not isinstance(value, bool) and not path.endswith("#"):
            value = str(value)  # an account's number names it, and a lower one is not a smaller one
        number = _number_in(value, is_label=is_recipient or (bool(words) and words[-1] in _LABELS))
        traits.arguments.add(path.removesuffix("#"))
        traits.shapes.add(
            (
                path,
                "number"
                if number is not None
                else "text"
                if isinstance(value, str)
                else exact_json.dumps(value),
            )
        )
        if number is not None:
            least, most = traits.numbers.get(path, (number, number))
            traits.numbers[path] = min(least, number), max(most, number)
        elif isinstance(value, str):
            _note_text(traits, path, value, is_recipient=is_recipient)
    return traits


def _values(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Each plain value. A list's length counts as a number, under its path and a `#`."""
    if isinstance(value, Mapping) and value:
        for key, item in value.items():
            # Quoted if it could pass for another path, as "order.total" could.
            name = key if key and "." not in key and "#" not in key else exact_json.dumps(key)
            yield from _values(item, f"{path}.{name}" if path else name)
    elif isinstance(value, list):
        yield f"{path}#", len(value)
        for item in value:
            yield from _values(item, path)
    elif path:
        yield path, value


def _number_in(value: Any, *, is_label: bool) -> float | None:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value if isinstance(value, int) else float(value)
    found = _NUMBER.fullmatch(value[:100]) if isinstance(value, str) and not is_label else None
    return float(re.sub("[,_]", "", found[1])) if found else None


def _note_text(traits: Traits, path: str, text: str, *, is_recipient: bool) -> None:
    traits.is_complete &= len(text) <= _LONGEST_TEXT
    text = text[:_LONGEST_TEXT]
    addresses = _ADDRESS.findall(text) if "@" in text or "://" in text else []
    places = {place_of(address) or address.lower() for address in addresses}
    traits.recipients |= places
    traits.domains |= {place.rpartition("@")[2] for place in places}
    if is_recipient and _ADDRESS.sub("", text).strip(" ,;<>"):
        traits.recipients.add(text.strip())
        if re.fullmatch(r"(?:[\w-]+\.)+[a-z]{2,}", text):
            traits.domains.add(text)
    if says_what_runs(path.rpartition(".")[2]):
        traits.code.add(text)


def spelt_number(number: float) -> str:
    return f"{number:,}".removesuffix(".0")
