"""Two colleagues at one request."""

from playwright.sync_api import expect

from tests.browser.desk import button, ready_on


def test_colleagues_follow_each_other_and_a_double_click_counts_once(desk, page, new_page):
    request = desk.post(summary="Refund 7")
    mine, theirs = desk.open(page, request), desk.open(new_page(), request, who="second")
    ready_on(mine, "Refund 7")
    mine.get_by_label("Comment").fill("Checked")
    button(theirs, "Pass on…").dblclick()
    theirs.get_by_label("Note").fill("Your customer")

    button(mine, "I am on it").dblclick()
    expect(button(mine, "Let go")).to_be_enabled()
    expect(theirs.locator(".row-handled")).to_have_text("reviewer is on it")
    expect(button(theirs, "Take over")).to_be_enabled()
    theirs.get_by_label("Pass to").select_option("person reviewer")
    theirs.get_by_label("Note").press("Enter")
    expect(mine.locator(".handled li").last).to_contain_text("Your customer")
    expect(mine.locator(".chip-passed")).to_have_text("1 passed to you")

    button(mine, "Extend…").click()
    button(mine, "4 hours").dblclick()
    for each in (mine, theirs):
        expect(each.locator("#standing")).to_contain_text("in 4 h")
        expect(each.locator(".row-state")).to_contain_text("in 4 h")
    expect(mine.locator(".handled li")).to_have_count(3)
    button(mine, "Approve").click()
    assert desk.told(request)["comment"] == "Checked"
