"""Characters that a reader could not see, shown as marks."""

import re

# Controls, format and direction characters, odd spaces, fillers, variation selectors and tags.
INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\xa0\xad\u034f\u061c\u115f\u1160\u1680\u17b4\u17b5\u180b-\u180f\u2000-\u200f"
    "\u2028-\u202f\u205f-\u206f\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)


def marked(text: str) -> str:
    return INVISIBLE.sub(lambda found: f"⟦U+{ord(found[0]):04X}⟧", text)


def one_line(text: str, limit: int) -> str:
    """For titles and lists. An ellipsis shows where it was cut."""
    line = marked(text[: limit + 1].replace("\r\n", "\n")).replace("\n", " ⏎ ").replace("\t", " ")
    return line if len(line) <= limit and len(text) <= limit else line[: limit - 1] + "…"
