"""Pydantic's complaints about a policy, in words for the person who wrote it."""

from pydantic import ValidationError
from pydantic_core import ErrorDetails

Place = tuple[int | str, ...]

_CAUSES = {
    "missing": "is required",
    "extra_forbidden": "is not a known setting here",
    "model_type": "must be a table",
    "dict_type": "must be a table",
    "tuple_type": "must be a list",
    "string_type": "must be text, in quotes",
    "string_too_short": "must not be empty",
    "too_short": "must not be empty",
    "int_parsing": "must be a whole number",
    "int_type": "must be a whole number",
    "int_from_float": "must be a whole number",
    "float_parsing": "must be a number, such as 0.5",
    "float_type": "must be a number, such as 0.5",
    "bool_parsing": "must be true or false",
    "bool_type": "must be true or false",
}


def problems(error: ValidationError) -> list[tuple[Place, str]]:
    return [(tuple(step for step in each["loc"] if step != "[key]"), _cause(each)) for each in error.errors()]


def _cause(problem: ErrorDetails) -> str:
    own_words = problem["msg"].removeprefix("Value error, ").replace("Input should", "must")
    return _CAUSES.get(problem["type"], own_words)
