"""Characters that hide or reorder something, shown as marks."""

import re
from collections.abc import Iterator

_ODD_SPACES = "\xa0\u1680\u2000-\u200a\u202f\u205f"
# Controls, format and direction characters, odd spaces, fillers, variation selectors and tags.
INVISIBLE = re.compile(
    f"[{_ODD_SPACES}\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f"
    "\u2028-\u202e\u2060-\u206f\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)

_EMOJI = (
    "\xa9\xae\u203c\u2049\u2122\u2139\u2194-\u27ff\u2934\u2935\u2b00-\u2bff\u3030\u303d\u3297\u3299"
    "\U0001f000-\U0001faff"
)
_JOINING_SCRIPTS = (
    "\u0620-\u0dff\u1000-\u109f\u1780-\u17b3\u17b6-\u17ff\u1820-\u18af\ufb50-\ufdff\ufe70-\ufefc"
)
_RIGHT_TO_LEFT = "\u05d0-\u05f4\u0620-\u07ff"
_IDEOGRAPHS = "\u3400-\u9fff\U00020000-\U0003ffff"
_FLAGS = "|".join("".join(chr(0xE0000 + ord(c)) for c in f"gb{land}\x7f") for land in ("eng", "sct", "wls"))
# Where such a character is only spelling. Each is matched at the character itself.
_SPELLING = re.compile(
    f"(?<=[{_EMOJI}])[\ufe0e\ufe0f]|(?<=[0-9#*])\ufe0f(?=\u20e3)|(?<=\U0001f3f4)(?:{_FLAGS})"
    f"|(?<=[{_EMOJI}\ufe0f])\u200d(?=[{_EMOJI}])"
    f"|(?<=[{_JOINING_SCRIPTS}])[\u200c\u200d]|(?<=[\u1820-\u18af])[\u180b-\u180f]"
    f"|(?<=[{_RIGHT_TO_LEFT}])[\u200e\u200f\u061c]|[\u200f\u061c](?=[{_RIGHT_TO_LEFT}])"
    f"|(?<=[{_IDEOGRAPHS}])[\ufe00-\ufe02\U000e0100-\U000e01ef]"
)
# Before an option, a path or a comment, an odd space makes one word of a command look like two.
_TYPOGRAPHIC_SPACE = re.compile(f"(?<=\\S)[{_ODD_SPACES}](?![\\s#/~|&<>'\"\\\\*.-]|\\Z)")
_PIECE = 2**16  # no other thread runs during a search, so each is kept short


def hidden_in(text: str, *, code: bool = False) -> list[int]:
    """The positions of the characters that hide or reorder something. In `code`, every odd space does."""
    positions, spelt_up_to = [], 0
    for at in _invisible_in(text):
        if at < spelt_up_to:
            continue
        if spelling := _SPELLING.match(text, at) or (not code and _TYPOGRAPHIC_SPACE.match(text, at)):
            spelt_up_to = spelling.end()
        else:
            positions.append(at)
    return positions


def _invisible_in(text: str) -> Iterator[int]:
    for start in range(0, len(text), _PIECE):
        yield from (found.start() for found in INVISIBLE.finditer(text, start, start + _PIECE))


def marked(text: str, *, code: bool = False, mark: str = "⟦U+{:04X}⟧") -> str:
    """The text with each such character replaced by `mark`, which is formatted with its number."""
    parts, done = [], 0
    for at in hidden_in(text, code=code):
        parts += [text[done:at], mark.format(ord(text[at]))]
        done = at + 1
    return "".join([*parts, text[done:]])


def one_line(text: str, limit: int) -> str:
    """For titles and lists. An ellipsis shows where it was cut."""
    line = marked(text[: limit + 1].replace("\r\n", "\n")).replace("\n", " ⏎ ").replace("\t", " ")
    return line if len(line) <= limit and len(text) <= limit else line[: limit - 1] + "…"
