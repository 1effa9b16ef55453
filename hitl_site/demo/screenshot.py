"""The page on which the demo's browser agent gets stuck."""

import base64
from functools import cache
from io import BytesIO

from PIL import Image, ImageDraw, ImageFont

INK, GREY, LINE, GREEN = "#1f2933", "#6b7280", "#c9ced6", "#1f6f54"


@cache
def verification_page() -> str:
    """A PNG, in base64."""
    image = Image.new("RGB", (1024, 640), "#eef1f4")
    draw = ImageDraw.Draw(image)

    def write(x: int, y: int, text: str, size: int, colour: str, anchor: str = "lm") -> None:
        draw.text((x, y), text, colour, ImageFont.load_default(size), anchor)

    draw.rectangle((0, 0, 1024, 48), "#dde1e6")
    draw.rounded_rectangle((120, 9, 904, 39), 15, "white")
    write(140, 24, "https://billing.example.com/verify", 15, GREY)
    draw.rectangle((0, 48, 1024, 104), GREEN)
    write(32, 76, "Example Freight  |  Billing", 20, "white")

    draw.rounded_rectangle((292, 156, 732, 564), 12, "white", LINE)
    write(332, 208, "Confirm that it is you", 26, INK)
    write(332, 250, "We sent a six-digit code to the phone ending 42.", 16, GREY)
    write(332, 304, "Verification code", 15, INK)
    draw.rounded_rectangle((332, 322, 692, 368), 6, "white", LINE, 2)
    draw.rounded_rectangle((332, 392, 352, 412), 4, "white", LINE, 2)
    write(364, 402, "Trust this device for 30 days", 15, INK)
    draw.rounded_rectangle((332, 440, 692, 486), 6, GREEN)
    write(512, 463, "Continue", 17, "white", "mm")
    write(512, 522, "Send the code again", 15, GREEN, "mm")

    png = BytesIO()
    image.save(png, "PNG")
    return base64.b64encode(png.getvalue()).decode()
