"""JSON Schemas written by agents: accepting one, and holding a person's input to it."""

import json
import subprocess
import sys
from functools import lru_cache
from pathlib import Path
from typing import Any

from reviews.text import exact_json

_SIZE_LIMIT = 64 * 1024
_TIME_LIMIT = 8


def usable_schema(schema: dict[str, Any]) -> dict[str, Any]:
    text = exact_json.dumps(schema)
    if len(text) > _SIZE_LIMIT:
        raise ValueError("A schema may take 64 KiB at most.")
    if fault := _fault_in(text):
        raise ValueError(fault)
    return schema


@lru_cache(maxsize=256)  # a tool sends the same schema with every call
def _fault_in(text: str) -> str | None:
    from reviews.intake import schema_checker  # jsonschema is slow to import

    return schema_checker.fault_in(json.loads(text))


def violations(value: Any, schema: dict[str, Any], *, field: str) -> dict[str, str]:
    """What is wrong with `value`, by dotted path under `field`.

    A pattern or a nest of references can take for ever, and a thread cannot be stopped, so the
    check runs in a process of its own.
    """
    try:
        checked = subprocess.run(
            [sys.executable, "-P", str(Path(__file__).with_name("schema_checker.py"))],
            input=exact_json.dumps([schema, value, field]).encode(),
            capture_output=True,
            timeout=_TIME_LIMIT,
            check=True,
        )
    except (subprocess.TimeoutExpired, subprocess.CalledProcessError):
        return {field: "The agent's schema could not be checked against this in time. Reject with a comment."}
    return dict(json.loads(checked.stdout))
