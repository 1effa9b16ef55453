"""Signing in through a real OpenID provider, and with Chromium's virtual authenticator."""

import pytest
import tomli_w
from playwright.sync_api import expect

from tests.browser.desk import Desk, button, ready_on
from tests.support.browser import PHONE, scrolls_sideways, serious_violations, sign_in
from tests.support.server import PASSWORD, Server
from tests.support.signing_in import App, openid_provider, plug_in_passkey_device


@pytest.fixture(scope="module")
def provider():
    with openid_provider() as running:
        yield running


@pytest.fixture(scope="module")
def server(tmp_path_factory, original, provider):
    server = Server(tmp_path_factory.mktemp("sso"), like=original, **provider.settings).start()
    server.named = server.url.replace("127.0.0.1", "localhost")  # passkeys need a name
    yield server
    server.close()


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def arrives_at(page, heading):
    expect(page.get_by_role("heading", name=heading, exact=True)).to_be_visible()
    assert not scrolls_sideways(page)


def authorize(page, subject):
    page.get_by_placeholder("sub").fill(subject)
    press(page, "Authorize")


def sign_out(page, server):
    page.goto(f"{server.named}/account")
    press(page, "Sign out")


def test_through_the_provider_with_an_authenticator_app(new_page, server, provider, complaints):
    complaints.tolerate("ERR_NAME_NOT_RESOLVED", "favicon", "404")  # the provider's page
    provider.knows("u1", preferred_username="ana", groups=["it", "money"])
    page = new_page(viewport=PHONE)
    page.goto(f"{server.named}/account")
    press(page, "Continue with Acme ID", "link")
    authorize(page, "u1")
    expect(page.get_by_text("Admin in finance")).to_be_visible()

    press(page, "Add an authenticator app", "link")
    arrives_at(page, "Add an authenticator app")
    assert serious_violations(page) == []
    app = App(page.content())
    page.reload()
    page.get_by_label("Code", exact=True).fill(app.code())
    press(page, "Add app")
    arrives_at(page, "Your recovery codes")

    sign_out(page, server)
    press(page, "Continue with Acme ID", "link")
    authorize(page, "u1")
    arrives_at(page, "One more step")
    page.get_by_label("Code from your authenticator app").fill(app.code(1))
    page.get_by_role("button", name="Continue").dblclick()
    expect(page.locator("#strip")).to_have_attribute("data-state", "live")

    # She is taken out of every group and tries elsewhere: the strip's socket ends this page too.
    provider.knows("u1", groups=[])
    elsewhere = new_page()
    elsewhere.goto(f"{server.named}/login/sso")
    authorize(elsewhere, "u1")
    expect(elsewhere.get_by_text("None of your groups in Acme ID")).to_be_visible()
    arrives_at(page, "Sign in")


def test_a_passkey_alone_after_a_password_and_after_connecting(page, server, provider, complaints):
    complaints.tolerate("ERR_NAME_NOT_RESOLVED", "favicon", "404")
    recognises = plug_in_passkey_device(page)
    sign_in(page, server.named, "reviewer", PASSWORD)
    page.goto(f"{server.named}/account/passkey")
    page.get_by_label("Name").fill(name := "WorkLaptop" * 6)
    press(page, "Add passkey")
    press(page, "I have saved them", "link")
    expect(page.get_by_text(f"Passkey: {name}")).to_be_visible()
    page.set_viewport_size(PHONE)
    assert not scrolls_sideways(page)

    sign_out(page, server)
    press(page, "Use a passkey")
    page.wait_for_url(f"{server.named}/")

    sign_out(page, server)
    page.get_by_label("User name").fill("reviewer")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    arrives_at(page, "One more step")
    assert serious_violations(page) == []
    press(page, "Use your passkey")
    page.wait_for_url(f"{server.named}/")

    provider.knows("u2", groups=["support"])
    page.goto(f"{server.named}/account")
    press(page, "Connect to Acme ID")
    authorize(page, "u2")
    press(page, "Use your passkey")
    arrives_at(page, "You sign in with Acme ID")

    sign_out(page, server)
    press(page, "Use a passkey")  # alone, it would outlast her job
    expect(page.get_by_text("Sign in through single sign-on first")).to_be_visible()
    recognises(False)
    press(page, "Use a passkey")
    expect(page.get_by_text("The passkey was not used")).to_be_visible()


def test_confirming_an_approval_with_a_passkey_and_with_a_code(page, server):
    rule = {"name": "Payouts", "tool": "payout", "then": "review", "confirm": True}
    (policy := server.folder / "policy.toml").write_text(tomli_w.dumps({"rules": [rule]}))
    server.hitl("policy", "import", policy)
    desk, recognises = Desk(server), plug_in_passkey_device(page)
    sign_in(page, server.named, "second", PASSWORD)
    page.goto(f"{server.named}/account/passkey")
    page.get_by_label("Name").fill("Phone")
    press(page, "Add passkey")
    arrives_at(page, "Your recovery codes")
    page.goto(f"{server.named}/account/authenticator")
    app = App(page.content())
    page.get_by_label("Code", exact=True).fill(app.code())
    press(page, "Add app")
    expect(page.get_by_text("Your authenticator app is added")).to_be_visible()

    first, second = (desk.post(tool="payout", args={"n": n}, summary=f"Payout {n}") for n in (1, 2))
    page.goto(f"{server.named}/requests/{first['id']}")
    ready_on(page, "Payout 1")
    page.get_by_label("Comment").fill("Checked with the bank")
    button(page, "Approve").click()
    expect(page.locator("#confirming")).to_be_visible()
    assert serious_violations(page) == [] and desk.told(first, wait=0)["status"] == "pending"
    press(page, "Confirm with your passkey")
    assert (desk.told(first)["proceed"], desk.told(first)["comment"]) == (True, "Checked with the bank")

    ready_on(page, "Payout 2")
    recognises(False)
    button(page, "Approve").click()
    press(page, "Confirm with your passkey")
    expect(page.get_by_text("The passkey was not used")).to_be_visible()
    for code in (app.code(9), app.code(1)):
        expect(page.locator("#confirming-code")).to_have_value("")
        page.locator("#confirming-code").fill(code)
        press(page, "Confirm with the code")
    assert desk.told(second)["proceed"]
