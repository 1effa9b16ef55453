"""A Chromium agent that runs the guide's snippet, and a person who only taps, clicks and types."""

import contextlib

import pytest
from playwright.sync_api import expect

from tests.browser.desk import button
from tests.client import portal as site
from tests.client.desk import Desk, in_background
from tests.client.portal import BUTTON_AT, PASSWORD, PASSWORD_AT, USER_AT, Portal
from tests.support import server as live
from tests.support.browser import PHONE, chromium, scrolls_sideways, serious_violations, sign_in

TWO_BROWSERS = 120  # seconds of patience, as the agent starts a Chromium of its own


def agent(portal, server):
    """Three runs, each in a new browser context. Before the last, an admin accepts what was learned."""
    printed = []

    def run(path):
        with browser.new_page(device_scale_factor=2) as page:
            page.goto(portal.url + path)
            exec(site.GET_PAST, {"page": page, "print": printed.append})

    with chromium() as browser:
        run("/login")
        run("/login?filled")
        server.signed_in("admin").post("/suggestions/learn")
        (suggestion,) = server.api("admin").get("/suggestions").json()["items"]
        server.api("admin").post(f"/suggestions/{suggestion['id']}/accept").raise_for_status()
        run("/login?filled")
    exec(site.ARTIFACTS, {"print": lambda *words: printed.append(words)})
    return printed


def on_screen(page, x, y):
    shown = page.locator(".shot img").bounding_box()
    scale = shown["width"] / int(page.locator(".shot img").get_attribute("width"))
    return shown["x"] + x * scale, shown["y"] + y * scale


def spread_two_fingers(page, x, y):
    screen = page.context.new_cdp_session(page)
    for kind, gap in (("touchStart", 15), ("touchMove", 30), ("touchMove", 45)):
        fingers = [{"x": x + side * gap, "y": y, "id": number} for number, side in enumerate((-1, 1))]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_clicks_get_an_agent_past_a_login_and_teach_it_the_button(own_server, new_page, monkeypatch):
    monkeypatch.setenv("HITL_URL", own_server.url)
    monkeypatch.setenv("HITL_TOKEN", own_server.tokens["agent"])
    desk = Desk(own_server)
    phone = new_page(viewport=PHONE, is_mobile=True, has_touch=True, device_scale_factor=3)
    sign_in(phone, own_server.url, "reviewer", live.PASSWORD)

    def open_the_card_after(*earlier):
        live.until(lambda: desk.statuses() == [*earlier, "pending"], seconds=TWO_BROWSERS)
        phone.goto(desk.next()["url"])

    def tap(point):
        phone.locator(".shot-frame").evaluate("(frame) => frame.scrollIntoView({block: 'start'})")
        phone.touchscreen.tap(*on_screen(phone, *point))

    def width():
        return phone.locator(".shot img").bounding_box()["width"]

    with contextlib.closing(Portal()) as portal:
        runs = in_background(agent, portal, own_server)

        open_the_card_after()
        expect(button(phone, "It is past")).to_be_visible()
        fitted, before = width(), on_screen(phone, *PASSWORD_AT)
        spread_two_fingers(phone, *before)
        live.until(lambda: width() == pytest.approx(3 * fitted, abs=3))
        assert on_screen(phone, *PASSWORD_AT) == pytest.approx(before, abs=3)
        tap(USER_AT)
        phone.get_by_label("Text to type").fill("ada")
        tap(PASSWORD_AT)
        phone.get_by_label("Secret").check()
        phone.get_by_label("Text to type").fill(PASSWORD)
        tap(BUTTON_AT)
        expect(phone.locator(".steps li")).to_have_count(5)
        assert (scrolls_sideways(phone), serious_violations(phone)) == (False, [])
        button(phone, "Send steps").tap()

        open_the_card_after("done")
        button(phone, "Zoom in").tap()
        assert width() == pytest.approx(2 * fitted, abs=3)
        button(phone, "Zoom out").tap()
        assert width() == pytest.approx(fitted)
        phone.mouse.dblclick(*on_screen(phone, *BUTTON_AT))
        phone.get_by_label("This is “Sign in”").check()
        button(phone, "Send steps").tap()

        live.until(lambda: desk.statuses()[:2] == ["done", "done"])
        assert runs(TWO_BROWSERS) == [*["Invoices"] * 3, ("Sign in", 'role=button[name="Continue"]')]

    _, second = desk.requests()  # the third run asked nobody
    assert [(step["type"], step["label"]) for step in second["steps"]] == [("click", "Sign in")]
    assert PASSWORD not in own_server.output + own_server.api("admin").get("/audit?limit=500").text
