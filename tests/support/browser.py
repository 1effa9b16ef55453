"""Real Chromium, and a watch on what its pages complain about."""

import re
import shutil
from contextlib import contextmanager

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import require

DESKTOP = {"width": 1440, "height": 900}
TALL = DESKTOP | {"height": 1600}  # for a long card, whose approval would otherwise need a confirmation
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
# No page lives long enough for V8's optimizing compilers to pay, least of all on axe.
_NO_OPTIMIZING = "--js-flags=--no-opt --no-maglev"
# The same engine with no window around it. It opens a context in a third of the time.
SHELL = "chromium-headless-shell"
# Chromium logs every status over 399. These two are how pages answer a lost race and a bad form.
_ORDINARY = r"responded with a status of (409|422)"
# Sifted in the page, since Playwright is slow to hand over axe's whole report.
_SERIOUS_VIOLATIONS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`))"""


def launch_options(program=SHELL):
    return {
        "executable_path": str(shutil.which(program) or require("chromium")),
        "args": [*_NO_BACKGROUND_NETWORK, _NO_OPTIMIZING],
    }


@contextmanager
def chromium():
    """While this is open an event loop runs in the thread, and Django's ORM refuses to."""
    options = launch_options()
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(**options)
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


def stay_signed_in(page, server, name):
    """Gives the page the cookies of an earlier sign-in, which saves two pages and a password's hash."""
    cookies = server.cookies_of(name).items()
    page.context.add_cookies([{"name": key, "value": value, "url": server.url} for key, value in cookies])
    return page


def serious_violations(page):
    """What axe finds that is serious or worse, as lines to read in a failure."""
    if page.evaluate("!window.axe"):
        page.evaluate(AXE_SCRIPT)
    return page.evaluate(_SERIOUS_VIOLATIONS)


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
