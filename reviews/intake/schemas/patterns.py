"""Regular expressions in the dialects that schemas come in: JavaScript's, Python's and Rust's."""

import re
import warnings
from collections.abc import Callable
from functools import cache

import re2
import regress

_Search = Callable[[str], object]


class Unreadable(ValueError):
    """No engine can compile the pattern."""


def matches(pattern: str, text: str, *, javascript_first: bool) -> bool:
    """Whether the pattern is found in the text, by the first engine that can compile it.

    The order matters for `\\w` and `\\d`, which are ASCII to zod and Unicode to Pydantic.
    """
    # Only Python lets `$` match before a last line break.
    first = (_javascript, _python) if javascript_first or text.endswith("\n") else (_python, _javascript)
    for engine in (*first, _like_rust, _javascript_without_flags):
        if search := _compiled(engine, pattern):
            return search(text) is not None
    raise Unreadable(pattern)


@cache
def _compiled(engine: Callable[[str], _Search], pattern: str) -> _Search | None:
    try:
        return engine(pattern)
    except (re.error, re2.error, regress.RegressError, FutureWarning, OverflowError, Unreadable):
        return None


def _javascript(pattern: str) -> _Search:
    return regress.Regex(pattern, "u").find


def _python(pattern: str) -> _Search:
    with warnings.catch_warnings(action="error"):  # it would misread `[[:alpha:]]`, and only warn
        return re.compile(pattern).search


def _like_rust(pattern: str) -> _Search:
    search: _Search = re2.compile(pattern).search
    return search


def _javascript_without_flags(pattern: str) -> _Search:
    if re.search(r"\\[pPAZzhRQ]", pattern):  # it would take another dialect's escape for a plain letter
        raise Unreadable(pattern)
    return regress.Regex(pattern).find
