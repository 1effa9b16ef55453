import base64
import io

from PIL import Image


def picture(kind="PNG", size=(1600, 900)):
    """In base64."""
    saved = io.BytesIO()
    Image.new("RGB", size, "lightgray").save(saved, kind)
    return base64.b64encode(saved.getvalue()).decode()


def handoff_with_screenshot():
    return {"blocker": "login", "instructions": "Sign in to the shop", "screenshot": picture(size=(8, 8))}
