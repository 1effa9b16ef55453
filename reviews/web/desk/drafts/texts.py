"""One draft on the card: drawn, with its warnings above it and its source one press away."""

from dataclasses import dataclass

from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.safestring import SafeString

from reviews.web.desk import readable
from reviews.web.desk.drafts import from_html, from_markdown
from reviews.web.desk.drafts.drawing import Drawing, Undrawable

_RENDERERS = {"html": from_html.drawn, "markdown": from_markdown.drawn}
_LANGUAGES = {"html": "HTML", "markdown": "Markdown"}


@dataclass(frozen=True)
class Shown:
    markup: SafeString
    old_text: str  # as its reader would get them, without tags
    new_text: str


def prose(old: str, new: str) -> Shown:
    old, new = (text.replace("\r\n", "\n") for text in (old, new))
    return Shown(format_html('<div class="prose marked">{}</div>', Drawing([new]).markup(old)), old, new)


def draft(kind: str, old: str, new: str) -> Shown:
    try:
        drawing = _RENDERERS[kind](new)
        before = drawing if old == new else _RENDERERS[kind](old)
    except Undrawable:
        return as_written(old, new)
    notes = []
    if old and old != new and (before.formatting != drawing.formatting or before.text == drawing.text):
        notes = ["Its formatting or a picture has changed. The source shows how."]
    context = {
        "warnings": drawing.warnings + notes,
        "drawing": drawing.markup(before.text),
        "language": _LANGUAGES[kind],
        "source": _source(old, new),
    }
    return Shown(render_to_string("desk/_draft.html", context), before.text, drawing.text)


def as_written(old: str, new: str) -> Shown:
    said = "This is too large or too deeply nested to draw, so it is shown as it was written."
    return Shown(format_html('<p class="small muted">{}</p>{}', said, _source(old, new)), old, new)


def _source(old: str, new: str) -> SafeString:
    return readable.block(new, "") if old in (new, "") else readable.text_diff(old, new)
