"""The risk that the user gave a tool."""

from __future__ import annotations

from collections.abc import Mapping
from fnmatch import fnmatchcase

# `unrated` leaves the rating to the server.
RISKS = ("safe", "low", "medium", "high", "critical", "unrated")


def rate(tool: str, risks: Mapping[str, str]) -> str | None:
    """The risk under the tool's own name, else under the first glob that fits it."""
    return risks.get(tool) or next((risk for glob, risk in risks.items() if fnmatchcase(tool, glob)), None)
