"""The frame around every page, and the pages for accounts and history."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import DESKTOP, PHONE, Complaints, scrolls_sideways, serious_violations, sign_in
from tests.support.server import PASSWORD, Server, until

LONG = "unbroken" * 30


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Not the shared one: its names are long enough to get in other tests' way."""
    server = Server(tmp_path_factory.mktemp("frame")).cast().start()
    agent, reviewer = server.api(LONG), server.api("reviewer")
    for risk in ("low", "medium", "critical"):
        body = {"tool": LONG, "args": {"text": LONG}, "risk": risk, "session": LONG}
        last = agent.post("/requests", json=body).json()
    reviewer.post(f"/requests/{last['id']}/decision", json={"decision": "reject", "comment": LONG})
    yield server
    server.close()


@pytest.mark.parametrize(("viewport", "scheme"), [(DESKTOP, "light"), (PHONE, "dark")])
def test_pages_pass_axe_and_fit_the_screen(new_page, server, viewport, scheme):
    page = new_page(viewport=viewport, color_scheme=scheme)
    sign_in(page, server.url, "admin", PASSWORD)
    settings = ["/settings/agents", "/settings/people", "/settings/people/2", "/settings/groups"]
    for path in ["/login", "/account", "/activity", "/sessions", f"/session?name={LONG}", *settings]:
        page.goto(server.url + path)
        assert (path, serious_violations(page), scrolls_sideways(page)) == (path, [], False)


def test_a_new_token_is_copied_with_one_click(new_page, server):
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    sign_in(page, server.url, "admin", PASSWORD)
    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Name", exact=True).fill("copied")
    page.get_by_role("button", name="Add agent").click()
    page.get_by_role("button", name="Copy").first.click()

    expect(page.get_by_role("button", name="Copied", exact=True)).to_be_visible()
    server.tokens["copied"] = page.evaluate("navigator.clipboard.readText()")
    assert server.api("copied").get("/requests").status_code == 200


def test_a_verdict_that_fails_says_so_and_a_retry_lands(page, server, complaints):
    complaints.tolerate("ERR_FAILED", "htmx:(sendError|afterRequest)")
    sign_in(page, server.url, "reviewer", PASSWORD)
    page.goto(f"{server.url}/activity?agent={LONG}")
    fine, failure = page.get_by_role("button", name="Fine").first, page.locator("#call-failed")

    page.route("**/feedback", lambda route: route.abort(), times=1)
    fine.click()
    expect(failure).to_contain_text("The server did not answer")
    expect(fine).to_have_attribute("aria-pressed", "false")

    fine.click()
    expect(fine).to_have_attribute("aria-pressed", "true")
    expect(failure).to_be_hidden()


def test_times_move_on_and_show_the_local_time_on_hover(new_page, server):
    page = new_page(timezone_id="Asia/Tokyo", locale="en-US")
    sign_in(page, server.url, "viewer", PASSWORD)
    page.clock.install()
    page.goto(f"{server.url}/activity?agent={LONG}")
    page.clock.fast_forward("02:00:00")

    asked = page.locator("main time").first
    expect(asked).to_have_text("2 h ago")
    assert "GMT+9" in asked.get_attribute("title")


def test_an_inline_script_does_not_run_and_the_fixtures_hear_of_it(page, server, complaints):
    complaints.tolerate("Content.Security.Policy")
    strict = Complaints()
    strict.listen_to(page.context)
    page.goto(f"{server.url}/login")
    page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))")
    until(lambda: page.title() and strict.unexpected())  # Playwright hands over events only during a call
    assert page.evaluate("window.ran") is None
