"""Values and names as people type them."""

import re
from typing import Any

from reviews.triage import digits


def read_value(text: str, kind: str = "") -> Any:
    """With no `kind`, what looks like a number or like true or false is taken for one."""
    word = text.strip().lower()
    if kind in ("", "number") and (number := digits.number_in(word)) is not None:
        return number
    if kind in ("", "boolean") and word in ("true", "false"):
        return word == "true"
    if kind == "number":
        raise ValueError(f'"{text}" is not a number; write it like 50 or 1200.75')
    if kind == "boolean":
        raise ValueError(f'"{text}" is neither true nor false')
    return text


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def names_in(line: str) -> list[str]:
    """The names in `transfer, wire`, or in `["transfer", "wire"]` as pasted from a file."""
    if pasted := re.fullmatch(r"""\[\s*(["'].*["'])\s*,?\s*\]""", line):
        line = pasted[1]
    parts = re.findall(r"(?:\[[^\[\]]*\]|[^,;])+", line)  # a comma in a glob's brackets parts nothing
    return [name for part in parts if (name := unquoted(part.strip()))]


def unquoted(text: str) -> str:
    quoted = re.fullmatch(r"""["“]([^"“”]*)["”]|'([^']*)'""", text)
    return text if quoted is None else quoted[1] or quoted[2] or ""
