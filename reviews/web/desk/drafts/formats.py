"""What each argument is called, and how it is to be shown: by the agent's hints, or by the look of it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from reviews.inspection.tools import path_arguments
from reviews.models import Request
from reviews.text.masking.names import is_prose, says_what_runs, says_where, words_of
from reviews.triage.arguments import Node
from reviews.web.desk.drafts import pictures
from reviews.web.desk.fields.shapes import Allowed, Reader, TooLarge

_BY_MEDIA_TYPE = {"text/html": "html", "text/markdown": "markdown", "text/x-markdown": "markdown"}
_BY_MEDIA_TYPE |= {"text/plain": "text", "application/xhtml+xml": "html"}
_WRITING = {"content", "html", "markdown", "md", "post", "reply", "summary", "draft", "answer", "caption"}
_A_PAGE = re.compile(r"(?i)\s*<(?:!doctype html|html|body|div|p|table|h[1-6]|ul|ol)[\s>]")
_HTML = re.compile(r"(?i)</(?:p|div|a|b|i|em|strong|span|li|td|h[1-6]|body|html)>|<br ?/?>")
_MARKDOWN = re.compile(
    r"(?m)^#{1,6} \S|^```|\*\*\S[^*\n]{0,200}\*\*|\]\((?:https?|mailto):|^\|? ?:?-{3,40}:? ?\|"
)
_SAMPLE = 20_000


@dataclass(frozen=True)
class Place:
    """Where a value stands among the arguments."""

    steps: tuple[str | int, ...] = ()
    allowed: Allowed | None = None

    @property
    def node(self) -> Node:
        return Node(self.steps, None)

    @property
    def name(self) -> str:
        return next((step for step in reversed(self.steps) if isinstance(step, str)), "")


class Formats:
    def __init__(self, item: Request) -> None:
        schema = item.asked.get("args_schema")
        self._reader, self._masker = Reader(schema), item.masker()
        self._display: dict[str, str] = item.asked.get("display", {})
        self.code_argument = item.inspection.argument if item.inspection else ""
        self.root = Place((), self._allowed(schema))

    def inside(self, place: Place, step: str | int) -> Place:
        shapes = place.allowed.shapes if place.allowed else []
        parts = (
            shape.get("properties", dict).get(step) if isinstance(step, str) else shape.get("items", dict)
            for shape in shapes
        )
        return Place((*place.steps, step), self._allowed(next(filter(None, parts), None)))

    def at(self, path: str) -> Place:
        place = self.root
        for step in path.split("."):
            place = self.inside(place, int(step) if step.isdecimal() and len(step) < 9 else step)
        return place

    def title(self, place: Place) -> str:
        return self._masker.text(place.allowed.title)[:100].strip() if place.allowed else ""

    def label(self, place: Place) -> str:
        """What a sentence calls it."""
        return self.title(place) or place.name.replace("_", " ").capitalize()

    def of(self, place: Place, text: str, siblings: dict[str, Any]) -> str:
        """One of the words of `display`; empty for what is no draft.

        No hint turns a command or a recipient into a drawing, in which a part of it could pass for a tag.
        """
        name, hint = place.name, self._hint(place)
        if says_what_runs(name) or place.steps == (self.code_argument,):
            return ""
        if hint == "image" or (not hint and not self.code_argument and pictures.looks_like_one(text)):
            return "image"
        if says_where(name) and not (is_prose(name) or _is_writing(name)):
            return ""
        is_a_file = self.code_argument or any(each in siblings for each in path_arguments())
        return hint or ("" if is_a_file else _recognised(name, text[:_SAMPLE]))

    def _hint(self, place: Place) -> str:
        if hint := self._display.get(place.node.path) or self._display.get(place.node.name):
            return hint
        for shape in place.allowed.shapes if place.allowed else ():
            media_type = shape.get("contentMediaType", str).partition(";")[0].strip().lower()
            if hint := "image" if media_type.startswith("image/") else _BY_MEDIA_TYPE.get(media_type):
                return hint
        return ""

    def _allowed(self, schema: Any) -> Allowed | None:
        with suppress(TooLarge):
            return self._reader.allowed(schema) if schema else None
        return None


def _is_writing(name: str) -> bool:
    return bool(_WRITING.intersection(words_of(name[-64:])[-1:]))


def _recognised(name: str, text: str) -> str:
    words = words_of(name[-64:])
    if _A_PAGE.match(text) or ("html" in words and "<" in text):
        return "html"
    if not (is_prose(name) or _is_writing(name)):
        return ""
    if words[-1] in ("subject", "title", "plan"):  # nobody draws the first two, and an agent reads the last
        return ""
    if "markdown" in words or _MARKDOWN.search(text):
        return "markdown"
    return "html" if _HTML.search(text) else "text"
