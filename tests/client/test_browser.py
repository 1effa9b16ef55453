"""The Playwright helper, in real Chromium. The person decides through the API."""

import asyncio
import contextlib
import io
import logging
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from PIL import Image
from playwright.async_api import async_playwright

from hitl_client import NotApproved
from hitl_client.browser import get_past, get_past_async, locate
from hitl_client.testing import StandIn, done
from tests.support.browser import chromium, launch_options

from . import portal as site
from .desk import in_background
from .portal import BUTTON_AT, CODE, PASSWORD, PASSWORD_AT, USER_AT, Portal, at

RED, GRAY = (255, 0, 0), (128, 128, 128)
ENTER = {"type": "key_press", "text": "Enter"}
PAY = {"name": "Pay", "selector": "#gone"}


@pytest.fixture(scope="module")
def portal():
    with contextlib.closing(Portal()) as portal:
        yield portal


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def page(browser):
    return browser.new_page(viewport={"width": 800, "height": 600})


@pytest.fixture
def person(desk, server):
    """Answers each round in the background: with steps, a decision's name, or a function of the picture."""
    web = server.signed_in("reviewer")

    def answer(replies):
        cards = []
        for reply in replies:
            request = desk.next()
            shot = web.get(f"/requests/{request['id']}/screenshot").content
            cards.append(web.get(request["url"]).text)
            reply = reply(Image.open(io.BytesIO(shot)).convert("RGB")) if callable(reply) else reply
            if isinstance(reply, str):
                desk.decide(reply, request, comment="Not today.")
            else:
                desk.decide("done", request, steps=reply, replay=bool(reply))
        return cards

    return lambda *replies: in_background(answer, replies)


def click(x, y, **more):
    return {"type": "click", "x": x, "y": y, **more}


def typed(text, secret=False):
    return {"type": "type", "text": text, "secret": secret}


def click_on_red(picture):
    exactly = [
        band.point(lambda value, want=want: 255 * (value == want))
        for band, want in zip(picture.split(), RED, strict=True)
    ]
    left, top, right, bottom = Image.merge("RGB", exactly).convert("L").point(lambda v: v == 255).getbbox()
    return [click((left + right) // 2, (top + bottom) // 2)]


def scripted(*rounds):
    """For what needs no picture and no server."""
    return StandIn(*(done(steps=steps, replay=bool(steps)) for steps in rounds))


def test_it_comes_back_until_the_person_says_that_it_is_past(client, desk, page, portal, person):
    page.goto(f"{portal.url}/login?filled")
    cards = person(
        [click(*USER_AT), typed("ada"), click(*PASSWORD_AT), typed("slip", True), click(*BUTTON_AT)],
        [click(*USER_AT), typed("ada"), click(*PASSWORD_AT), typed(PASSWORD, True), click(*BUTTON_AT)],
        [],
    )
    past = get_past(client, page, "login", "Sign in", ui_ref={"name": "Sign in", "selector": "#submit"})

    assert (page.title(), past.selector) == ("Invoices", 'role=button[name="Continue"]')
    assert [step.get("text") for step in past.requests[1].steps] == [None, "ada", None, None, None]
    outcomes = [each["outcome"] for each in desk.requests()]
    assert [(each["ok"], each.get("selector")) for each in outcomes] == [
        (True, None),
        (True, past.selector),
        (True, None),
    ]
    assert ["I carried out the steps" in card for card in cards()] == [False, True, True]
    assert not any("Live browser" in card or "Selector that works" in card for card in cards())


@pytest.mark.parametrize(
    ("device", "full_page"),
    [
        ({"device_scale_factor": 2}, False),
        ({"device_scale_factor": 2}, True),
        ({"device_scale_factor": 3, "is_mobile": True}, False),
        ({"device_scale_factor": 3, "is_mobile": True}, True),
    ],
    ids=["dense", "dense and whole", "shrunk on a phone", "shrunk and whole"],
)
def test_a_click_lands_at_any_scale_and_scroll(client, browser, portal, person, device, full_page):
    red = at(300, 2900 if full_page else 900, 16, 16)[:-1] + '; background: red; border: 0"'
    markup = f"""<body style="height: 3000px"><button {red} onclick="document.title = 'Hit'"></button>"""
    with browser.new_page(viewport={"width": 400, "height": 500}, **device) as page:
        page.goto(portal.show(markup))
        page.evaluate("scrollTo(0, 700)")
        person(click_on_red)
        options = {"full_page": full_page, "max_rounds": 1, "settle": 0.1}
        get_past(client, page, "other", "Press", until=lambda page: page.title() == "Hit", **options)
        assert page.title() == "Hit"


def test_secret_text_is_in_no_later_picture_address_error_or_log(client, desk, page, portal, person, caplog):
    caplog.set_level(logging.DEBUG)
    page.goto(f"{portal.url}/code")
    covered = []
    cards = person(
        [click(*USER_AT), typed(CODE, True), ENTER],
        lambda picture: (
            covered.extend(map(picture.getpixel, (USER_AT, BUTTON_AT, PASSWORD_AT)))
            or [{"type": "key_press", "text": CODE, "secret": True}]
        ),  # Playwright's error quotes an unknown key
    )
    with pytest.raises(NotApproved) as refusal:
        get_past(client, page, "verification", "Enter the code", max_rounds=2, ui_ref=PAY)

    assert (refusal.value.reason, page.url) == ("not_past", f"{portal.url}/code?code={CODE}")
    assert covered == [GRAY, GRAY, (255, 255, 255)]
    outcomes = [each["outcome"] for each in desk.requests()]
    assert [each["ok"] for each in outcomes] == [False, False]
    assert "Step 1 failed in the browser" in outcomes[1]["detail"]
    error = refusal.value
    assert CODE not in repr([cards(), outcomes, caplog.text, error, error.result.steps, error.__context__])


def test_a_no_a_time_out_and_a_lost_server_all_raise(client, desk, page, portal, person):
    def reason(client=client, **options):
        with pytest.raises(NotApproved, match="not past") as refusal:
            get_past(client, page, "login", "Sign in", **options)
        return refusal.value.reason

    page.goto(f"{portal.url}/login")
    cards = person("reject")
    assert reason(live_url=f"{portal.url}/vnc") == "rejected"
    assert f'<dt>Live browser</dt><dd>\n\n  <a href="{portal.url}/vnc"' in cards()[0]
    assert reason(max_wait=0) == "withdrawn"
    assert reason(live_url="vnc://host") == "invalid"
    assert reason(until="h1[") == "browser_failed"
    assert reason(scripted([], []).client(), until="#never", max_rounds=2, settle=0) == "not_past"
    (away := StandIn()).down = True
    assert reason(away.client()) == "unreachable"
    assert get_past(client, page, "login", "Sign in", until="text=Billing portal").requests == []
    assert desk.statuses() == ["rejected", "withdrawn"]


def change_while_waiting(stand_in, page, script):
    """The page changes between the first picture and its steps."""
    handle = stand_in._handle
    changes = [script]
    stand_in._handle = lambda request: (changes and page.evaluate(changes.pop()), handle(request))[1]
    return stand_in.client()


PAGE = f"""<body style="height: 2000px"><input name="pin" {at(*USER_AT)}>
    <button onclick="document.title = 'Deleted'" {at(*BUTTON_AT)}>Delete</button>
    <button id="cookies" onclick="document.title = 'Accepted'" {at(*BUTTON_AT)}>Accept</button>
    <a href="/code" {at(*PASSWORD_AT)}>Elsewhere</a>"""


@pytest.mark.parametrize(
    ("change", "steps", "title", "said"),
    [
        ("scrollTo(0, 900)", [click(*BUTTON_AT)], "Accepted", "Another picture"),
        ("cookies.remove()", [click(*BUTTON_AT)], "", "no longer as in the picture"),
        ("history.pushState(0, '', '/other')", [click(*BUTTON_AT)], "", "no longer as in the picture"),
        ("0", [click(*PASSWORD_AT), click(*USER_AT), typed(CODE)], "", "before step 2"),
        ("0", [typed(CODE), click(*BUTTON_AT)], "", "no field was selected"),
        ("0", [click(*BUTTON_AT), typed(None, True)], "", "had been erased"),
        ("0", [{"type": "drag", "x": 1, "y": 1}, click(*BUTTON_AT)], "", "cannot carry out"),
    ],
)
def test_steps_run_only_on_what_the_person_saw(page, portal, change, steps, title, said):
    page.goto(portal.show(PAGE))
    stand_in = scripted(steps, [])
    get_past(change_while_waiting(stand_in, page, change), page, "other", "Help", settle=0.2)
    assert (page.title(), page.locator("input").input_value()) == (title, "")
    assert said in stand_in.requests[0].outcome["detail"]


def test_a_scroll_moves_the_page(page, portal):
    page.goto(portal.show(PAGE))
    client = scripted([{"type": "scroll", "y": 500}]).client()
    past = get_past(client, page, "other", "Help", until=lambda page: page.evaluate("scrollY") == 500)
    assert len(past.requests) == 1


def test_a_click_becomes_a_selector_that_will_last_or_none(page, portal):
    here, beside = at(*BUTTON_AT), at(*USER_AT)
    one, both = [click(*BUTTON_AT)], [click(*USER_AT), click(*BUTTON_AT)]
    two = f'<button id="a" {beside}>Later</button><button id="b" {here}>Now</button>'
    table = [
        (f'<button id="x" data-testid="pay" {here}><b>Go</b></button>', one, '[data-testid="pay"]'),
        (f'<button id="pay.now" {here}>Go</button>', one, r"#pay\.now"),
        (f'<input type="submit" id=":r1:" name="go" {here}>', one, 'input[name="go"]'),
        (
            f'<a href="#" id="a8f3k2" onclick="return false" {here}>Say "go"</a>',
            one,
            r'role=link[name="Say \"go\""]',
        ),
        (f'<div class="css-1x" {here}>Go</div>', one, 'div:text-is("Go")'),
        (f'<div class="css-1x" {here}></div>', one, None),
        (f"<button {beside}>Go</button><button {here}>Go</button>", one, None),
        (f'<button id="x" class="own" {here}>Go</button>', one, ".own"),
        (f'<div class="g-recaptcha"><button id="x" {here}>Go</button></div>', one, None),
        (f'<iframe id="x" {here}></iframe>', one, None),
        (two, both, None),
        (two, [click(*USER_AT, label="Pay"), click(*BUTTON_AT)], "#a"),
        (two.replace("Later", "PAY"), both, "#a"),
        (f'<button id="b" {here}>OK</button><input {beside}>', [*one, click(*USER_AT), ENTER], None),
    ]

    def selector(markup, steps, blocker="other"):
        page.set_content(markup)
        ui_ref = {"name": "Pay", "selector": ".own"}
        client = scripted(steps, []).client()
        return get_past(client, page, blocker, "Pay", ui_ref=ui_ref, settle=0).selector

    assert [selector(markup, steps) for markup, steps, _ in table] == [want for *_, want in table]
    assert selector(*table[0][:2], blocker="Captcha") is None


def test_locate_takes_the_learned_selector_or_else_the_agents_own(page):
    def found(own, learned, failed="#old", down=False):
        stand_in = StandIn()
        stand_in.down = down
        ui_ref = {"site": "shop", "name": "Pay", "selector": learned}
        stand_in.artifacts = [{"type": "ui_ref_update", "from": failed, "ui_ref": ui_ref}]
        element = locate(stand_in.client(), page, {**ui_ref, "selector": own}, timeout=0)
        return element and element.inner_text()

    page.set_content("<p id=old>old</p><p id=new>new</p><p id=mended>mended</p><p id=hid hidden>hid</p>")
    assert [found("#old", learned) for learned in ("#new", "#none", "p", "#hid", "p[")] == ["new"] + [
        "old"
    ] * 4
    assert (found("#mended", "#new"), found("#none", "#new")) == ("mended", "new")
    assert (found("#old", "#new", down=True), found("#none", "#hid")) == ("old", None)


def test_mistakes_in_a_call_are_named(page):
    client = StandIn().client()
    for options, said in (
        ({"key": "k"}, "'key'"),
        ({"ui_ref": "#pay"}, "ui_ref"),
        ({"max_rounds": 0}, "1 or"),
    ):
        with pytest.raises((TypeError, ValueError), match=said):
            get_past(client, page, "login", "Sign in", **options)
    with pytest.raises(TypeError, match="Use `get_past`"):
        get_past_async(client, page, "login", "Sign in").send(None)


def test_the_guides_async_snippet_gets_past_is_refused_and_withdraws(desk, portal, person):
    scope = {}
    exec(site.ASYNC_CAPTCHA, scope)

    async def agent():
        async with async_playwright() as playwright:
            page = await (await playwright.chromium.launch(**launch_options())).new_page()
            await page.goto(portal.show(PAGE))
            said = [
                await scope["pass_the_check"](page),
                await page.title(),
                await scope["pass_the_check"](page),
            ]
            waiting = asyncio.create_task(scope["pass_the_check"](page))
            await asyncio.to_thread(desk.next)
            waiting.cancel()
            await asyncio.wait([waiting])
            return said

    person([click(*BUTTON_AT)], [], "reject")
    passed, title, refused = in_background(asyncio.run, agent())()
    assert (passed, title, "Not today." in refused) == ("The page is past the check.", "Accepted", True)
    assert desk.statuses() == ["done", "done", "rejected", "withdrawn"]


def test_the_guides_snippet_without_the_helper(desk, page, portal, person):
    page.goto(portal.show(PAGE))
    backspace = {"type": "key_press", "text": "Backspace"}
    cards = person([click(*USER_AT), typed("Ada"), backspace, {"type": "click", "selector": "#cookies"}])
    exec(site.BY_HAND, {"page": page})
    assert (page.locator("input").input_value(), page.title()) == ("Ad", "Accepted")
    assert ("<dt>Page</dt>" in cards()[0], "Live browser" in cards()[0]) == (True, False)


def test_the_client_needs_no_playwright_and_the_helper_says_that_it_does():
    code = "import sys; sys.modules['playwright'] = None; import hitl_client.client, hitl_client.browser"
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "hitl_client.browser needs the `playwright` extra" in said


def test_the_clients_wheel_carries_the_script_for_the_page(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=Path(__file__).parents[2] / "client", check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert "hitl_client/browser/seen.js" in wheel.namelist()
