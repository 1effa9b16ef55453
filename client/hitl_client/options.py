"""The optional fields of a request, as keyword arguments. Their names are the API's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict


class Background(TypedDict, total=False):
    """Fields that can be the same for many requests."""

    correlation: Mapping[str, str] | None
    allowed: Sequence[str] | None
    timeout: float | None
    links: Sequence[Mapping[str, str]] | None
    context: Mapping[str, Any] | None
    reasons: Sequence[str] | None
    require_human: bool | None
    capability: str | None


class Options(Background, total=False):
    risk: str | None
    summary: str | None
    session: str | None
    key: str | None


class ActionOptions(Options, total=False):
    args_schema: Mapping[str, Any] | None
