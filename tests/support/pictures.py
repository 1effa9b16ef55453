import base64
import io

from PIL import Image


def handoff_with_screenshot():
    picture = io.BytesIO()
    Image.new("RGB", (8, 8), "teal").save(picture, "PNG")
    screenshot = base64.b64encode(picture.getvalue()).decode()
    return {"blocker": "login", "instructions": "Sign in to the shop", "screenshot": screenshot}
