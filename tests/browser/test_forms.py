from playwright.sync_api import expect

from tests.browser.desk import button


def test_a_question_can_be_answered_with_other(desk, page):
    asked = {"options": ["red", "blue"], "allow_other": True}
    one, several = desk.post(question="One?", **asked), desk.post(question="Many?", multiple=True, **asked)
    desk.open(page).get_by_label("Other").check()
    expect(page.get_by_label("Your own answer")).to_be_focused()
    button(page, "Send answer").click()
    expect(page.locator("#card")).to_contain_text("write your own answer")
    page.get_by_label("red", exact=True).check()
    page.get_by_label("Your own answer").fill("dark green")
    button(page, "Send answer").click()
    expect(page.locator("#card h2")).to_have_text("Many?")
    page.get_by_label("blue").check()
    page.get_by_label("Your own answer").fill("teal")
    button(page, "Send answer").click()
    assert [desk.told(each)["answer"] for each in (one, several)] == ["dark green", ["blue", "teal"]]
