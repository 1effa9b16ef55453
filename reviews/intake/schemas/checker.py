"""The child process that holds a value to a schema. It reads and writes JSON, and needs no Django."""

import json
import resource
import sys
from itertools import islice
from typing import Any

from jsonschema import ValidationError

from reviews.intake.schemas.keywords import validator_of
from reviews.intake.schemas.wording import causes, described


def _main() -> None:
    schema, value, proposed, field = json.load(sys.stdin.buffer)
    errors = (cause for error in validator_of(schema).iter_errors(value) for cause in causes(error))
    blamed = (error for error in errors if not _is_the_agents_own(error, proposed))
    found: dict[str, str] = {}
    for error in islice(blamed, 50):
        for path, sentence in described(error):
            found.setdefault(".".join([field, *map(str, path)]), sentence)
    json.dump(found, sys.stdout)


def _is_the_agents_own(error: ValidationError, proposed: Any) -> bool:
    """Whether it faults the spelling of a value that the edit left alone.

    Tools take more than their schemas say: a bare date for a `date-time`, or a pattern with flags.
    """
    if error.validator not in ("format", "pattern"):
        return False
    try:
        for step in error.absolute_path:
            proposed = proposed[step]
    except (LookupError, TypeError):
        return False
    return bool(proposed == error.instance)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CPU, (3, 3))  # ends it even if the server is killed first
    _main()
