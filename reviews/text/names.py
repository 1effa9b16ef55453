"""Telling whether two names would be taken for the same one."""

import unicodedata


def folded(name: str) -> str:
    """The name without case or odd spacing. SQLite's own comparison knows only ASCII's case."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
