"""Reading a handoff's screenshot."""

import base64
import io
import re
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import PlainValidator

_MOST_PIXELS = 50_000_000


@dataclass(frozen=True)
class Image:
    image: bytes
    content_type: str
    width: int
    height: int


def _decode(encoded: Any) -> Image:
    import PIL.Image  # here, so that a server that never sees a screenshot never loads it

    try:
        content = base64.b64decode(re.sub(r"^data:image/\w+;base64,|\s", "", encoded), validate=True)
        with PIL.Image.open(io.BytesIO(content), formats=["PNG", "JPEG"]) as image:
            found = Image(content, "image/png" if image.format == "PNG" else "image/jpeg", *image.size)
            image.verify()
    except Exception as error:  # Pillow's parsers raise many types on damaged files
        raise ValueError("Send a PNG or JPEG image, in base64.") from error
    if found.width * found.height > _MOST_PIXELS:
        raise ValueError("Send an image of 50 megapixels at most.")
    return found


Picture = Annotated[Image, PlainValidator(_decode, json_schema_input_type=str)]
