"""Inline Python, read with `ast`. What is not known to be harmless is `unknown`."""

from reviews.inspection.python.reading import read

__all__ = ["read"]
