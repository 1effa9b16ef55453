"""An open desk keeps saying what is so, while agents, colleagues and other tabs change things."""

from playwright.sync_api import expect

from tests.browser.desk import Desk, button, ready_on, refunds
from tests.support.browser import PHONE
from tests.support.server import PASSWORD


def reject(desk, requests):
    form = {"decision": "reject", "ids": " ".join(each["id"] for each in requests), "confirmed": "yes"}
    desk.server.signed_in("second").post("/inbox/bulk", data=form).raise_for_status()


def test_an_open_flag_follows_its_agent_and_keeps_what_was_typed(desk, page):
    flag = {"kind": "disk", "target": desk.session, "session": desk.session, "title": "Filling up"}
    raised = desk.agent.post("/flags", json=flag).json()
    desk.open(page).get_by_label("Comment").fill("Looked")
    desk.agent.post("/flags", json=flag | {"title": "Full", "body": "Writes fail", "severity": "critical"})
    expect(page.locator("#card h2")).to_have_text("Full")
    expect(page.locator("#card")).to_contain_text("Writes fail")
    expect(page.locator(".request-row")).to_contain_text("Writes fail")
    expect(page.locator(".severity-changed")).to_be_visible()
    page.keyboard.type(" twice")
    button(page, "Dismiss").click()
    assert desk.told(raised)["answer"] == "Looked twice"


def test_a_decision_that_loses_a_race_is_reported_to_one_who_has_moved_on(desk, new_page):
    first, _ = refunds(desk, 2)
    page, held = new_page(viewport=PHONE), []
    page.route("**/decide", lambda route: held.append(route))
    button(desk.open(page, first), "Reject").click()
    page.get_by_role("link", name="← Inbox").click()
    page.locator("#list").get_by_text("Refund 1").click()
    ready_on(page, "Refund 1")
    desk.server.api("second").post(f"/requests/{first['id']}/decision", json={"decision": "approve"})
    held[0].continue_()
    notice = page.locator("#call-failed")
    expect(notice).to_contain_text("“Refund 0” was not recorded. It was already approved by second.")
    box = notice.bounding_box()
    assert box["y"] + box["height"] < page.locator(".card-scroll").bounding_box()["y"] + 40


def test_a_page_that_a_colleague_cleared_fills_up_and_its_count_stays_right(desk, page):
    calls = [{"tool": "refund", "risk": "high", "args": {"n": n}, "session": desk.session} for n in range(61)]
    requests = desk.agent.post("/requests/batch", json={"requests": calls}).json()["requests"]
    desk.open(page)
    reject(desk, requests[-1:])  # on the second page
    expect(page.locator("#row-count")).to_have_text("60 waiting")
    reject(desk, requests[:50])
    expect(page.locator("#row-count")).to_have_text("10 waiting")
    # A list that was read midway keeps the rows that closed after that, marked as closed.
    expect(page.locator(".request-row:not(.closed)")).to_have_count(10)
    reject(desk, requests[50:])
    expect(page.locator("#row-count")).to_have_text("0 waiting")
    expect(page.locator(".request-row")).to_have_count(0)


def test_arrivals_keep_the_selection_and_escape_ends_a_search(desk, page):
    refunds(desk, 2)
    desk.open(page).get_by_label("Select Refund 1").check()
    desk.post(risk="critical", summary="Urgent")
    page.locator("#arrivals").click()
    expect(page.locator(".request-row")).to_have_count(3)
    expect(page.get_by_label("Select Refund 1")).to_be_checked()
    expect(page.locator("#picked")).to_have_text("1 selected")

    page.locator("#search").fill("Urgent")
    expect(page.locator(".request-row")).to_have_count(1)
    page.keyboard.press("Escape")
    expect(page.locator(".request-row")).to_have_count(3)
    assert (page.locator("#search").input_value(), "q=" in page.url) == ("", False)


def test_a_list_that_cannot_catch_up_says_so_and_tries_again(desk, page, complaints):
    complaints.tolerate("status of 503")
    refunds(desk, 1)
    page.route("**/inbox/changes*", lambda route: route.fulfill(status=503))
    expect(desk.open(page).get_by_text("May be out of date")).to_be_visible()
    page.unroute("**/inbox/changes*")
    expect(page.get_by_text("May be out of date")).to_be_hidden()


def test_a_second_sign_in_leaves_the_first_tab_working_under_the_right_name(desk, page, complaints):
    def sign_in_there(tab, name):
        tab.get_by_label("User name").fill(name)
        tab.get_by_label("Password").fill(PASSWORD)
        tab.get_by_role("button", name="Sign in").click()
        tab.wait_for_url(f"{desk.server.url}/")

    [request] = refunds(desk, 1)
    second, third = page.context.new_page(), page.context.new_page()
    for tab in (second, third):
        tab.goto(f"{desk.server.url}/login")
    desk.open(page).get_by_label("Comment").fill("Still here")
    sign_in_there(second, "reviewer")
    desk.post(summary="Later")
    expect(page.locator("#row-count")).to_have_text("2 waiting")
    button(page, "Approve").click()
    assert desk.told(request)["comment"] == "Still here"

    complaints.tolerate("403")  # until it has reloaded, the first tab is rightly refused
    sign_in_there(third, "second")
    expect(page.locator(".me")).to_have_text("second")


def test_an_open_desk_follows_twins_first_approvals_and_teams(own_server, page, complaints):
    rule = '[[rules]]\nname = "Four eyes"\ntool = "wire"\nthen = "review"\napprovals = 2'
    own_server.hitl("policy", "import", "-", input=rule)
    desk = Desk(own_server)
    first, twin = (desk.post(tool="wire", summary="Pay Ada") for _ in range(2))
    desk.open(page, first).get_by_label("Comment").fill("Half typed")
    expect(button(page, "Reject all 2")).to_be_visible()
    desk.agent.post(f"/requests/{twin['id']}/withdraw")
    expect(button(page, "Reject")).to_be_visible()
    expect(page.get_by_text("has asked this")).to_be_hidden()

    page.get_by_label("Select Pay Ada").check()
    page.get_by_role("button", name="Approve…").click()
    page.get_by_placeholder("Comment for the agents").fill("Only by Friday")
    page.get_by_role("button", name="Approve 1").click()
    expect(button(page, "Approve")).to_be_hidden()
    expect(page.locator("#card")).to_contain_text("Only by Friday")
    expect(page.locator(".row-handled")).to_have_text("You have approved")
    expect(page.locator("#card").get_by_label("Comment")).to_have_value("Half typed")

    complaints.tolerate("404")  # the card asks once more who else has it open
    page.locator(".request-row").hover()
    own_server.hitl("agent", "team", "agent", "hr")
    expect(page.locator("#card")).to_have_text("That request is no longer yours to see.")
    expect(page.locator("#main")).not_to_contain_text("Pay Ada")
    expect(page.locator("#call-failed")).to_be_hidden()
