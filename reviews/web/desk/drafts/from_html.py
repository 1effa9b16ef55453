"""Drawing HTML. nh3 reads it as a browser would, and each tag that comes out is written anew here."""

import html
import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

import nh3
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from reviews.web.desk.drafts import pictures
from reviews.web.desk.drafts.drawing import Drawing, Undrawable
from reviews.web.desk.drafts.links import Destination, destination
from reviews.web.desk.drafts.styles import Look, StyleSheet, emphasis

LONGEST = 100_000  # without its pictures
MOST_TAGS = 5000
_DEEPEST = 100
_HIDES_TEXT = "It holds text that its reader would not see."
_MISLEADS = "A link leads to another site than it says."


def _each_as(ours: str, theirs: str) -> dict[str, str]:
    return {tag: ours or tag for tag in theirs.split()}


_BLOCKS = {
    **_each_as("", "p ul ol li blockquote pre table caption thead tbody tfoot tr td th hr br"),
    **_each_as("h4", "h1 h2 h3 h4 h5 h6"),  # the card has headings of its own, above these
    **_each_as("div", "div body center section article header footer main nav aside address dl dt dd"),
    **_each_as("div", "figure figcaption details summary form"),
}
_UNSEEN = ("script", "title", "template")
_OURS = {
    **_BLOCKS,
    **_each_as("", "a b strong i em u code small sub sup img"),
    **_each_as("s", "s strike del"),  # on the card, `del` and `ins` mark differences
    **_each_as("span", f"span font ins big tt nobr mark label button noscript style {' '.join(_UNSEEN)}"),
}
_VOID = ("br", "hr", "img")
_NUMBERS = ("start", "colspan", "rowspan")
_READ = {*_NUMBERS, "style", "class", "id", "hidden", "color", "bgcolor", "align", "border", "dir"}
_READ |= {"href", "src", "alt", "title"}
# These go through nh3 under another name. It would drop the first three, and it would repeat
# each of the others in every paragraph while it is left open, which a small draft can make gigabytes of.
_RENAMED = "body|template|noscript|a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_TO_RENAME = re.compile(rf"(?i)(</?)(?=(?:{_RENAMED})[\s/>])")
_PREFIX = "x-"
_END = mark_safe("</span>")
_INLINE_PICTURE = re.compile(r"data:image/\w{1,8};base64,[\w+/=]+")
_ACTIVE = {
    "a script": re.compile(r"(?i)<script\b|[\s/\"']on[a-z]{3,20}\s{0,9}=|javascript:"),
    "a form": re.compile(r"(?i)<(?:form|input|select|textarea)\b"),
    "embedded content": re.compile(r"(?i)<(?:iframe|frame|object|embed|video|audio|svg)\b"),
    "something to fetch": re.compile(r"(?i)<link\b|@import|url\(|\s(?:srcset|background)="),
    "a way to another page": re.compile(r"(?i)<base\b|http-equiv=.?refresh"),
}


def size_of(source: str) -> int:
    """Without its pictures, which cost little."""
    return len(_INLINE_PICTURE.sub("", source))


def drawn(source: str) -> Drawing:
    inline: dict[str, str] = {}

    def set_aside(found: re.Match[str]) -> str:
        inline[name := f"data:picture-{len(inline) + 1}"] = found[0]
        return name

    source = _INLINE_PICTURE.sub(set_aside, source)
    if len(source) > LONGEST or source.count("<") > MOST_TAGS:
        raise Undrawable
    tidy = nh3.clean(
        _TO_RENAME.sub(rf"\1{_PREFIX}", source),
        tags={start + tag for tag in _OURS for start in ("", _PREFIX)},
        clean_content_tags=set(),
        attributes={"*": _READ},
        url_schemes=_schemes_in(source),
        strip_comments=False,
        link_rel=None,
    )
    try:
        renderer = _Renderer(StyleSheet(re.findall(r"(?s)<style[^<>]*>(.*?)(?:</style>|\Z)", tidy)), inline)
        renderer.feed(tidy)
        renderer.close()
    except (OverflowError, ValueError) as error:  # a style with a number of hundreds of digits
        raise Undrawable from error
    if active := [name for name, sign in _ACTIVE.items() if sign.search(source)]:
        renderer.warn(f"It also holds {' and '.join(active)}, which only its source shows.")
    return renderer.drawing


def _schemes_in(source: str) -> set[str]:
    """nh3 is to drop no address, since the card says where each leads."""
    plain = re.sub(r"[\t\r\n]", "", html.unescape(source)).lower()
    return set(re.findall(r"\b([a-z][\w+.-]{0,30}):", plain))


@dataclass
class _Element:
    tag: str = ""
    look: Look = field(default_factory=Look)
    keeps_spaces: bool = False
    link: Destination | None = None
    first_piece: int = 0


class _Renderer(HTMLParser):
    def __init__(self, sheet: StyleSheet, inline_pictures: dict[str, str]) -> None:
        super().__init__()
        self.drawing = Drawing(formatting=list(inline_pictures.values()))
        self._sheet, self._pictures = sheet, inline_pictures
        self._open = [_Element()]
        self._last = "\n"  # the last character of the text so far
        self._was_hidden = False

    def warn(self, warning: str) -> None:
        if warning not in self.drawing.warnings:
            self.drawing.warnings.append(warning)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        tag, given = tag.removeprefix(_PREFIX), {name: value or "" for name, value in attrs}
        if tag not in _OURS:
            return
        if len(self._open) > _DEEPEST:
            raise Undrawable
        self.drawing.formatting += [(tag, each) for each in given.items() if each[0] != "href"]
        around, declared = self._open[-1], self._sheet.of(tag, given)
        look = (
            Look(is_gone=True) if tag in _UNSEEN or "hidden" in given else around.look.within(tag, declared)
        )
        element = _Element(tag, look, around.keeps_spaces or tag == "pre", None, len(self.drawing.pieces))
        self._break_line(tag)
        if tag == "img":
            self._picture(given)
            return
        own = {name: given[name] for name in _NUMBERS if re.fullmatch(r"[0-9]{1,4}", given.get(name, ""))}
        styles = [] if tag == "table" else emphasis(declared)
        styles += [f"like-{tag}"] * (tag in ("h1", "h2", "center"))
        styles += ["ruled"] * (given.get("border", "0") != "0")
        own |= {"class": " ".join(styles), "dir": "rtl" * (given.get("dir") == "rtl" and tag in _BLOCKS)}
        if tag == "a" and "href" in given:
            element.link = destination(given["href"])
            own |= {"href": element.link.href, "target": "_blank"}
        attributes = format_html_join("", ' {}="{}"', (each for each in own.items() if each[1]))
        self.drawing.pieces.append(format_html("<{}{}>", _OURS[tag], attributes))
        if tag not in _VOID:
            self._open.append(element)

    def handle_endtag(self, tag: str) -> None:
        element = self._open[-1]
        if tag.removeprefix(_PREFIX) != element.tag:
            return
        self._open.pop()
        self.drawing.pieces.append(format_html("</{}>", _OURS[element.tag]))
        if link := element.link:
            label = Drawing(self.drawing.pieces[element.first_piece :]).text.strip()
            if link.belies(label):
                self.warn(_MISLEADS)
                self._remark("leads-to misleading", f"really leads to {link.words}")
            elif link.words not in (label, f"mailto:{label}"):
                self._remark("leads-to", link.words)
        self._break_line(element.tag)

    def handle_data(self, data: str) -> None:
        element = self._open[-1]
        if element.tag == "style":
            self.drawing.formatting.append(data)
        else:
            self._write(data, is_hidden=element.look.is_hidden)

    def handle_comment(self, data: str) -> None:
        self._write(re.sub(r"<[^<>]*>|^\[if [^\]]*\]>|<!\[endif\]", " ", data), is_hidden=True)

    def _write(self, text: str, *, is_hidden: bool) -> None:
        text = text.replace("\xa0", " ").replace(f"<{_PREFIX}", "<").replace(f"</{_PREFIX}", "</")
        if not self._open[-1].keeps_spaces:
            text = re.sub(r"[ \t\r\n]+", " ", text).removeprefix(" " if self._last.isspace() else "")
        if is_hidden and text.strip():
            self.warn(_HIDES_TEXT)
            label = SafeString("" if self._was_hidden else '<b class="label">Hidden from the reader:</b> ')
            self.drawing.pieces += [format_html('<span class="hidden-text">{}', label), text, _END]
        elif text:
            self.drawing.pieces.append(text)
        self._was_hidden = is_hidden if text.strip() else self._was_hidden
        self._last = text[-1:] or self._last

    def _break_line(self, tag: str) -> None:
        """Words of two blocks must not count as one when texts are compared."""
        if tag in _BLOCKS and self._last != "\n" and not self._open[-1].keeps_spaces:
            self.drawing.pieces.append("\n")
            self._last = "\n"

    def _remark(self, style: str, words: str) -> None:
        self.drawing.pieces += [" ", format_html('<span class="{}">', style), words, _END]
        self._last = words[-1:]

    def _picture(self, given: dict[str, str]) -> None:
        place, description = given.get("src", ""), given.get("alt", "")
        if shown := pictures.picture(self._pictures.pop(place, ""), description):
            self.drawing.pieces.append(shown)
        elif place.startswith(("cid:", "data:")):
            self._remark("no-picture", f"Attached picture {description or place[:80]}")
        else:
            named = f" “{description}”" if description else ""
            self._remark("no-picture", f"Picture{named}, not loaded from {destination(place).words}")
