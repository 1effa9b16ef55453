"""Taking the picture that a person works on, with no secret text in it."""

from __future__ import annotations

from dataclasses import dataclass
from importlib.resources import files
from typing import Any
from urllib.parse import unquote, urlsplit

from ._driving import Page, Script
from ._secrets import Secrets

SEEN = files(__package__).joinpath("seen.js").read_text(encoding="utf-8")
# In CSS pixels. Within these a picture stays under the server's limits.
MOST_WIDTH, MOST_HEIGHT = 4000, 8000
MOST_PNG_BYTES = 2 * 1024 * 1024

_TEXTS = """(all) => all.map((each) => {
  const isField = each.matches("textarea, input:not([type=password], [type=checkbox], [type=radio])");
  const isShown = !each.matches("script, style, title");
  const texts = [...each.childNodes].filter((node) => isShown && node.nodeType === Node.TEXT_NODE);
  return [isField, isField ? each.value : texts.map((node) => node.data).join("")];
})"""


@dataclass(frozen=True)
class Picture:
    image: bytes
    href: str
    seen: Any  # a handle of the object in seen.js
    left: float  # the image's corner, in the document
    top: float
    scale: float  # the image's pixels to a CSS pixel

    def point(self, x: float, y: float) -> dict[str, float]:
        """Where in the document the middle of a pixel of the image is."""
        return {"x": self.left + (x + 0.5) / self.scale, "y": self.top + (y + 0.5) / self.scale}


def take(page: Page, secrets: Secrets, *, full_page: bool) -> Script[Picture]:
    seen = yield page.evaluate_handle(SEEN)
    facts = yield seen.evaluate("(seen) => seen.facts()")
    how: dict[str, Any] = {"scale": "css", "mask": (yield from _showing(page, secrets)), "mask_color": "gray"}
    if full_page:
        how |= {"full_page": True, "clip": {"x": 0, "y": 0, "width": MOST_WIDTH, "height": MOST_HEIGHT}}
    image = yield page.screenshot(**how)
    if len(image) > MOST_PNG_BYTES:
        image = yield page.screenshot(**how, type="jpeg", quality=60)
    view = {"x": 0, "y": 0, "scale": 1} if full_page else facts["view"]
    return Picture(image, facts["href"], seen, view["x"], view["y"], view["scale"])


def _showing(page: Page, secrets: Secrets) -> Script[list[Any]]:
    """The elements that show secret text. It is compared here, as the page may be another site's by now."""
    found = []
    for frame in page.frames if secrets else ():
        everything = frame.locator("*")
        texts = yield everything.evaluate_all(_TEXTS)
        found += [
            everything.nth(index)
            for index, (is_field, text) in enumerate(texts)
            if secrets.are_in(text) or (is_field and secrets.hold(text))
        ]
    return found


def address(href: str, secrets: Secrets) -> str | None:
    """The page's address for people: without the parts in which sign-ins keep their codes and tokens."""
    parts = urlsplit(href)
    if parts.scheme not in ("http", "https"):
        return None
    path = "/" if secrets.are_in(unquote(parts.path)) else parts.path.partition(";")[0][:2000]
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"
