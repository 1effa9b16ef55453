"""A coding agent's plan, written in Markdown, as text to read.

Only structure and emphasis are rendered. HTML, links, images and entities stay as they were typed.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.token import Token

from reviews.text.marks import hidden_in
from reviews.web.desk import readable

_PLAN_TOOL = "ExitPlanMode"
_LONGEST = 40_000
_RULES = ["heading", "list", "blockquote", "table", "hr", "fence", "code", "backticks", "emphasis", "newline"]


def arguments(tool: str, args: dict[str, Any]) -> SafeString | None:
    """A call's arguments with its plan rendered. None if it has none, or that would leave something out."""
    if tool != _PLAN_TOOL:
        return None
    plan = args.get("plan")
    if not isinstance(plan, str) or not (rendered := _rendered(plan.replace("\r\n", "\n"))):
        return None
    rest = {name: value for name, value in args.items() if name != "plan"}
    return format_html('<div class="plan">{}</div>{}', rendered, readable.value(rest) if rest else "")


def _rendered(plan: str) -> SafeString | None:
    if len(plan) > _LONGEST or hidden_in(plan):
        return None
    tokens = list(_flat(MarkdownIt("zero").enable(_RULES).parse(plan)))
    # Markdown drops a row's surplus cells and what is nested too deeply, and the agent would still read them.
    if _words("".join(token.info + token.content for token in tokens)) != _words(plan):
        return None
    return mark_safe("".join(map(_html, tokens)))


def _flat(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        yield from (token.children or []) if token.type == "inline" else [token]


def _words(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _html(token: Token) -> str:
    """Tags are the parser's own, and all that the agent wrote passes through `readable.text`."""
    text = readable.text(token.content, code=token.tag == "code")
    if token.type in ("fence", "code_block"):
        label = format_html('<span class="muted">{}</span>', readable.text(token.info)) if token.info else ""
        return f'{label}<pre class="code"><code>{text}</code></pre>'
    if token.type == "code_inline":
        return f"<code>{text}</code>"
    if token.type == "list_item_open" and token.info:
        return f'<li value="{int(token.info)}">'  # Its own number, by which the plan may refer to it.
    if token.markup in ("_", "__"):
        return token.markup  # More often part of a name, as in __init__.py, than emphasis.
    if token.hidden or not token.tag:
        return text
    # The card has headings of its own, above the plan's.
    tag = "h4" if token.type.startswith("heading") else token.tag
    return f"</{tag}>" if token.nesting < 0 else f"<{tag}>"
