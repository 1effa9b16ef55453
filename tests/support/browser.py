"""Real Chromium, and a watch on what its pages complain about."""

import re
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import require

DESKTOP = {"width": 1440, "height": 900}
PHONE = {"width": 390, "height": 844}
PATIENCE_MS = 20_000

_NO_BACKGROUND_NETWORK = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
# Chromium logs every status over 399. These two are how pages answer a lost race and a bad form.
_ORDINARY = r"responded with a status of (409|422)"


@contextmanager
def chromium():
    """While this is open an event loop runs in the thread, and Django's ORM refuses to."""
    program = require("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=str(program), args=_NO_BACKGROUND_NETWORK)
        yield browser
        browser.close()


class Complaints:
    """Console errors, which include Content-Security-Policy violations, and uncaught exceptions."""

    def __init__(self):
        self._heard = []
        self._tolerated = [_ORDINARY]

    def listen_to(self, context):
        context.on("console", lambda message: message.type == "error" and self._heard.append(message.text))
        context.on("weberror", lambda uncaught: self._heard.append(str(uncaught.error)))

    def tolerate(self, *patterns):
        """For errors that the test causes on purpose, such as by stopping the server."""
        self._tolerated += patterns

    def unexpected(self):
        return [text for text in self._heard if not any(re.search(each, text) for each in self._tolerated)]


def sign_in(page, base_url, username, password):
    """Leaves the page on the inbox."""
    page.goto(f"{base_url}/login")
    page.get_by_label("User name").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(f"{base_url}/")


def serious_violations(page):
    """What axe finds that is serious or worse, as lines to read in a failure."""
    return [
        f"{violation['id']}: {node['html'][:200]}"
        for violation in Axe().run(page).response["violations"]
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
