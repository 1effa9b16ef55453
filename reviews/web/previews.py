"""A request's one-line preview, as lists show it."""

import re

from reviews.models import Request
from reviews.models.words import Kind

_ESCAPES = re.compile(r"((?:\\r\\n|\\n)+)|\\.")
_TAGS = re.compile(r"(?i)(?:</?(?:html|body|div|p|h\d|span|b|strong|br|table|tbody|tr|td)(?:[ /][^<>]*)?>)+")
_NAMED_ARGUMENT = re.compile(r'[a-z]\w*=(?:["\[{]|[\w.]+(?:,|$))')
_DIGEST = re.compile(r"(?<= bytes), sha256 [0-9a-f]{16}(?=\])")


def preview(request: Request) -> str:
    """A row's preview, with the line breaks in a plan or a letter as marks. A command stays as typed."""
    if request.kind != Kind.ACTION or request.effects:
        return request.preview
    line = request.preview if request.glanceable else _TAGS.sub(" ", request.preview)  # it is cut anyway
    return _ESCAPES.sub(lambda found: " ⏎ " if found[1] else found[0], line)


def command(request: Request) -> str:
    """The line of a shell call, without its other arguments; empty for any other call."""
    if not request.effects or _NAMED_ARGUMENT.match(request.preview):
        return ""
    return _DIGEST.sub("", request.preview.partition("  ·  ")[0])
