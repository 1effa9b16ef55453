"""What the desk's browser tests share."""

import uuid

from playwright.sync_api import expect

from tests.support.browser import sign_in
from tests.support.server import PASSWORD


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
        sign_in(page, self.server.url, who, PASSWORD)
        page.goto(f"{request['url'] if request else self.server.url}?session={self.session}")
        expect(page.locator("#strip-state")).to_have_text("Live")
        return page


def button(page, name):
    return page.locator("#card").get_by_role("button", name=name, exact=True)
