import pytest
from playwright.sync_api import expect

from tests.browser.desk import button
from tests.support.browser import DESKTOP, PHONE, scrolls_sideways, serious_violations
from tests.support.pictures import picture

MARKUP = '"><img src=x onerror=alert(1)><i class="injected">'


def test_questions_are_answered_in_words_by_choices_and_in_a_form(desk, page):
    properties = {"region": {"enum": ["eu", "us"]}, "copies": {"type": "integer", "minimum": 1}}
    words = desk.post(question="Why?")
    several = desk.post(question="Which?", options=["red", "green", "blue"], multiple=True)
    form = desk.post(question="Where?", answer_schema={"required": ["region"], "properties": properties})
    desk.open(page)
    page.get_by_label("Your answer").fill("Because")
    button(page, "Send answer").click()
    page.get_by_label("red", exact=True).check()
    page.get_by_label("blue", exact=True).check()
    button(page, "Send answer").click()
    page.get_by_label("copies").fill("0")
    button(page, "Send answer").click()
    expect(page.locator(".answer .errorlist")).to_have_text(["This is required.", "This must be at least 1."])
    page.get_by_label("region").select_option("eu")
    page.get_by_label("copies").fill("2")
    button(page, "Send answer").click()
    answers = [desk.told(request)["answer"] for request in (words, several, form)]
    assert answers == ["Because", ["red", "blue"], {"region": "eu", "copies": 2}]


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_a_handoff_takes_clicks_in_the_images_own_pixels(desk, new_page, viewport):
    request = desk.post(handoff={"blocker": "login", "instructions": "Sign in", "screenshot": picture()})
    page = desk.open(new_page(viewport=viewport), request)
    shown = page.locator(".shot img").bounding_box()
    page.locator(".shot img").click(position={"x": shown["width"] / 4, "y": shown["height"] / 2})
    page.get_by_label("Secret").check()
    page.get_by_label("Text to type").fill("open sesame")
    page.keyboard.press("Enter")
    page.get_by_label("Selector that works").fill("#sign-in")
    button(page, "Done").click()
    told = desk.told(request)
    click, typed, selector = told["steps"]
    assert (click["x"], click["y"]) == pytest.approx((400, 450), abs=1600 / shown["width"] + 1)
    assert (typed["text"], typed["secret"], selector["selector"]) == ("open sesame", True, "#sign-in")
    assert told["replay"] is True


def test_a_flag_leaves_the_page_when_cleared_and_can_be_dismissed(desk, page):
    name = {"kind": "stalled", "target": desk.session}
    flag = name | {"title": "It stalled", "severity": "critical", "session": desk.session}
    desk.agent.post("/flags", json=flag)
    desk.open(page)
    desk.agent.post("/flags/clear", json=name)
    expect(page.locator(".row-state")).to_have_text("cleared")
    expect(page.locator("#strip")).not_to_contain_text("It stalled")
    again = desk.agent.post("/flags", json=flag).json()
    page.goto(again["url"])
    button(page, "Dismiss").click()
    assert desk.told(again)["status"] == "done"


def test_i_did_it_myself_tells_the_agent_not_to_repeat_it(desk, page):
    request = desk.post()
    page.set_viewport_size({"width": 360, "height": 640})
    desk.open(page, request).get_by_label("Comment").fill("Refunded by hand")
    expect(button(page, "I did it myself")).to_be_in_viewport(ratio=1)
    button(page, "I did it myself").click()
    told = desk.told(request)
    assert (told["status"], told["proceed"], told["answer"]) == ("done", False, "Refunded by hand")


def test_markup_in_every_field_stays_text_and_every_card_is_accessible(desk, page):
    desk.session, link = MARKUP, f"https://example.com/{MARKUP}"
    common = {"summary": MARKUP, "reasons": [MARKUP], "capability": MARKUP, "context": {MARKUP: MARKUP}}
    common |= {"correlation": {MARKUP: MARKUP}, "links": [{"label": MARKUP, "url": link}]}
    described = {"properties": {MARKUP: {"description": MARKUP, "title": MARKUP, "enum": [MARKUP]}}}
    args = {MARKUP: MARKUP, "command": MARKUP, "old_str": MARKUP, "new_str": f"{MARKUP}!"}
    ui_ref = dict.fromkeys(("site", "name", "selector"), MARKUP)
    flag = dict.fromkeys(("kind", "target", "title", "body", "session"), MARKUP) | {"url": link}
    requests = [
        desk.agent.post("/flags", json=flag).json(),
        desk.post(question=MARKUP, options=[MARKUP], **common),
        desk.post(question=MARKUP, answer_schema=described, **common),
        desk.post(
            handoff={"blocker": "other", "instructions": MARKUP, "url": link, "ui_ref": ui_ref}, **common
        ),
        desk.post(tool=MARKUP, args=args, args_schema=described, **common),
    ]

    def check():
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator(".injected, img[src=x]").count() == 0
        assert serious_violations(page) == []
        assert not scrolls_sideways(page)

    desk.open(page)
    for index, request in enumerate(requests):
        page.emulate_media(color_scheme=("light", "dark")[index % 2])
        policy = page.goto(f"{request['url']}?session={MARKUP}").headers["content-security-policy"]
        assert "default-src 'self'" in policy and "unsafe" not in policy
        check()
    button(page, "Edit").click()
    expect(button(page, "Review changes")).to_be_visible()
    check()
    desk.server.api("admin").post(
        f"/requests/{request['id']}/decision", json={"decision": "approve", "comment": MARKUP}
    )
    desk.agent.post(f"/requests/{request['id']}/outcome", json={"ok": True, "detail": MARKUP})
    for path in (f"/requests/{request['id']}", f"/session?name={MARKUP}", f"/audit?request={request['id']}"):
        page.goto(desk.server.url + path)
        check()
