"""The file: gzipped JSON Lines. A header, then each table's heading and rows, then an end mark."""

import base64
import gzip
import json
import zlib
from collections.abc import Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

from django.core.management.base import CommandError
from django.utils.duration import duration_iso_string
from pydantic import BaseModel, ValidationError

FORMAT = "needs-you-backup"
VERSION = 1
END = {"end": True}
_LONGEST_HEADER = 1 << 20


class BackupError(CommandError):
    """The message says what is wrong and how to mend it."""


class Header(BaseModel):
    format: str
    version: int
    made_at: str
    migrations: list[tuple[str, str]]  # app and name: the shape of the tables that follow


class Heading(BaseModel):
    model: str
    fields: list[str]


def _as_text(value: object) -> str:
    """The spelling that the value's field reads back with `to_python`, losing nothing."""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, timedelta):
        return duration_iso_string(value)
    if isinstance(value, UUID | Decimal):
        return str(value)
    raise TypeError(f"A backup cannot hold a {type(value).__name__}.")


_encode = json.JSONEncoder(default=_as_text, separators=(",", ":")).encode


def line(value: object) -> bytes:
    return _encode(value).encode("ascii") + b"\n"


def read_header(path: Path) -> Header:
    try:
        with gzip.open(path) as file:
            header = Header.model_validate_json(file.readline(_LONGEST_HEADER))
    except (gzip.BadGzipFile, EOFError, zlib.error, ValidationError):
        header = None
    if header is None or header.format != FORMAT:
        raise BackupError(f"{path} was not made by `hitl backup`, or is damaged.")
    return header


def read_body(path: Path) -> Iterator[Heading | list[Any]]:
    """Headings and rows. Only reaching the end proves them sound: gzip's checksum comes last."""
    try:
        with gzip.open(path) as file:
            file.readline()
            for item in map(json.loads, file):
                if item == END and not file.read(1):
                    return
                yield item if isinstance(item, list) else Heading.model_validate(item)
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError):
        pass
    raise BackupError(f"{path} is damaged or cut short. Nothing was restored; use another copy.")
