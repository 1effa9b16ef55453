import re
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from tests.browser.desk import Desk, button
from tests.support.browser import TALL


def test_an_agent_asks_a_reviewer_edits_and_the_agent_goes_on(own_server, new_page):
    desk = Desk(own_server)
    page = desk.open(new_page(viewport=TALL))
    page.evaluate("window.neverReloaded = true")
    expect(page.locator("#strip").get_by_text("All clear")).to_be_visible()

    untouched = {
        "id": 2**70 + 1,
        "note": "\nfirst\r\nsecond",
        "dos": "a\r\nb\r\n",
        "nul": "\x00",
        "ratio": 1.0,
    }
    request = desk.post(args={"amount": 480, **untouched, "token": "hunter22"}, summary="Refund $480")
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(desk.told, request, 60)
        expect(page.locator("#strip")).to_contain_text("Refund $480")
        expect(page).to_have_title(re.compile(r"^\(1\) "))
        expect(page.locator("#card")).to_contain_text("Agent is waiting")
        button(page, "Edit").click()
        page.get_by_label("amount", exact=True).fill("48")
        button(page, "Edit as JSON").click()
        button(page, "Use fields").click()
        expect(page.get_by_label("amount", exact=True)).to_have_value("48")
        button(page, "Review changes").click()
        expect(page.locator(".editor ins")).to_have_text(["48"])
        button(page, "Approve with changes").click()
        told = waiting.result()

    assert (told["status"], told["proceed"]) == ("edited", True)
    assert repr(told["args"]) == repr({"amount": 48, **untouched, "token": "hunter22"})
    expect(page.locator("#strip").get_by_text("All clear")).to_be_visible()
    assert page.evaluate("window.neverReloaded")


def test_the_strip_says_when_the_server_is_away_and_then_catches_up(own_server, page, complaints):
    complaints.tolerate("WebSocket", "ERR_CONNECTION", "ERR_EMPTY_RESPONSE")
    desk = Desk(own_server)
    desk.open(page, who="admin")
    expect(page.get_by_role("button", name="Send a sample request")).to_be_visible()
    own_server.stop()
    expect(page.locator("#strip-state")).to_have_text("Not connected")
    expect(page.locator("#strip").get_by_text("All clear")).to_be_hidden()

    own_server.shell(
        "from reviews import workflow as w; from reviews.models import Agent;"
        "from reviews.access import Principal; agent = Principal.of(Agent.objects.first());"
        f"w.submit(agent, [w.Submission(question='Missed me?', session='{desk.session}')])"
    )
    own_server.start()
    expect(page.locator("#strip-state")).to_have_text("Live")
    expect(page.locator("#strip")).to_contain_text("1 question")
    expect(page.locator("#card")).to_contain_text("Missed me?")


def test_the_empty_inbox_sends_a_sample_with_one_click(own_server, page):
    Desk(own_server).open(page, who="admin")
    page.get_by_role("button", name="Send a sample request").click()
    button(page, "Approve").click()
    expect(page.locator(".afterwards")).to_contain_text("by admin")
