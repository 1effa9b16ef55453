"""What the desk's browser tests share."""

import uuid

from playwright.sync_api import expect

from tests.support.browser import stay_signed_in


class Desk:
    """An agent's session of its own on a live server, and pages that show only that session."""

    def __init__(self, server):
        self.server, self.agent, self.session = server, server.api("agent"), uuid.uuid4().hex[:8]

    def post(self, **fields):
        action = {} if {"question", "handoff"} & fields.keys() else {"tool": "refund", "risk": "high"}
        answer = self.agent.post("/requests", json={"session": self.session} | action | fields)
        return answer.raise_for_status().json()

    def told(self, request, wait=30):
        return self.agent.get(f"/requests/{request['id']}/wait", params={"timeout": wait}).json()

    def open(self, page, request=None, who="reviewer"):
        stay_signed_in(page, self.server, who)
        page.goto(f"{request['url'] if request else self.server.url}?session={self.session}")
        expect(page.locator("#strip-state")).to_have_text("Live")
        return page


def button(page, name):
    return page.locator("#card").get_by_role("button", name=name, exact=True)


def refunds(desk, count):
    return [desk.post(args={"n": n}, summary=f"Refund {n}") for n in range(count)]


def ready_on(page, title):
    expect(page.locator("#card h2")).to_have_text(title)
    expect(page.locator("#card:not([aria-busy]) [value=reject]")).to_be_enabled()


def stop_the_clock(page):
    """Call before the page opens. From `Typist(page)` on, its time passes only when the test says so."""
    page.clock.install()
    return page


class Typist:
    """Types with exact gaps, however busy the machine is, and notes each decision that the page sends."""

    def __init__(self, page):
        self.page = page
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 2)
        page.evaluate("""() => {
            window.sent = [];
            document.addEventListener("submit", ({ target, submitter }) => {
                if (target.id != "rows") sent.push(submitter.value); // the list's form only opens a dialog
            }, true);
        }""")

    def type(self, text, gap=100, then=1600):
        for index, key in enumerate(text):
            self.wait(gap if index else 0)
            self.page.keyboard.press({"\n": "Enter", "\t": "Tab"}.get(key, key))
        self.wait(then)

    def wait(self, milliseconds):
        self.page.clock.run_for(milliseconds)

    @property
    def sent(self):
        return self.page.evaluate("sent")
