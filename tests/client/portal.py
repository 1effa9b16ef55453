"""A small site on loopback for browser agents to get stuck at, and the snippets of their guide."""

import html
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

PASSWORD, CODE = "open sesame 77", "493017"
# Where each element's middle is, in CSS pixels.
USER_AT, PASSWORD_AT, BUTTON_AT = (200, 120), (200, 180), (200, 240)

GUIDE = (Path(__file__).parents[2] / "docs/browser-agents.md").read_text()
# A new snippet fails here until it has a name and a test.
GET_PAST, ASYNC_CAPTCHA, ARTIFACTS, BY_HAND = re.findall(r"^```\w*\n(.*?)^```", GUIDE, re.M | re.S)


def at(x, y, width=200, height=40):
    box = f"left: {x - width // 2}px; top: {y - height // 2}px; width: {width}px; height: {height}px"
    return f'style="position: absolute; box-sizing: border-box; {box}"'


def _login(query, visit):
    """Its button has another id on each visit. With `filled`, a password manager has been there."""
    user, password = ("ada", PASSWORD) if "filled" in query else ("", "")
    return f"""<title>Sign in</title><h1>Billing portal</h1><form method="post" action="/login">
        <input name="user" aria-label="User" value="{user}" {at(*USER_AT)}>
        <input name="password" type="password" aria-label="Password" value="{password}" {at(*PASSWORD_AT)}>
        <button id="btn-{visit + 4100}" {at(*BUTTON_AT)}>Continue</button></form>"""


def _code(query, visit):
    """It never lets anyone past, and shows the code back: in the address, in the field and in a sentence."""
    code = html.escape(query.get("code", [""])[0])
    return f"""<form><input name="code" value="{code}" {at(*USER_AT)}></form>
        <p {at(*BUTTON_AT)}>{f"{code[:3]} {code[3:]} is wrong" if code else ""}</p>"""


class Portal(ThreadingHTTPServer):
    """`/login` leads to `/invoices`. `show(markup)` gives the address of any other page."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.visits = 0
        self.pages = {"/login": _login, "/code": _code}
        self.pages["/invoices"] = lambda *_: "<title>Invoices</title><h1>Invoices</h1>"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def show(self, markup):
        self.pages[path := f"/{len(self.pages)}"] = lambda *_: markup
        return self.url + path

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        self.server.visits += 1
        page = self.server.pages.get(address.path, lambda *_: "")
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        query = parse_qs(address.query, keep_blank_values=True)
        self.wfile.write(f"<!doctype html>{page(query, self.server.visits)}".encode())

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.send_response(303)
        self.send_header(
            "Location", "/invoices" if form == {"user": ["ada"], "password": [PASSWORD]} else "/login"
        )
        self.end_headers()

    def log_message(self, *_):
        pass
