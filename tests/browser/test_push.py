"""From one tap to a notification shown by the real service worker."""

import io
import json

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.desk import Desk
from tests.reviews.delivery.fake_push import PAGE, PushService
from tests.support.browser import PHONE, launch_options, scrolls_sideways, serious_violations
from tests.support.server import Server, until

# Chromium could subscribe only at Google. Icons and speakers cannot be looked at, so their calls are noted.
_STAND_INS = """
    const stored = () => localStorage.subscription && {
        toJSON: () => JSON.parse(localStorage.subscription),
        unsubscribe: async () => localStorage.removeItem("subscription"),
    };
    PushManager.prototype.getSubscription = async () => stored() || null;
    PushManager.prototype.subscribe = async ({ applicationServerKey }) => {
        const key = btoa(String.fromCharCode(...applicationServerKey));
        localStorage.subscription = JSON.stringify(await subscribeAtLoopback(key));
        return stored();
    };
    navigator.setAppBadge = async (count) => { window.badge = count; };
    window.tones = 0;
    const start = OscillatorNode.prototype.start;
    OscillatorNode.prototype.start = function (at) { tones++; start.call(this, at); };
"""
_SHOWN = """async () => (await (await navigator.serviceWorker.ready).getNotifications())
    .map(({ title, body, data }) => ({ title, body, path: data.path }))"""


@pytest.fixture
def browser(browser):
    """The whole Chromium, since the headless shell shows no notifications."""
    with browser.browser_type.launch(**launch_options("chromium")) as running:
        yield running


@pytest.fixture
def service():
    with PushService() as running:
        yield running


@pytest.fixture
def desk(tmp_path, original, service):
    allowed = {"HITL_ALLOW_PRIVATE_DESTINATIONS": "true", "HITL_PUSH_SERVICES": service.url}
    server = Server(tmp_path, like=original, **allowed).start()
    yield Desk(server)
    server.close()


def test_one_tap_turns_push_on_and_the_worker_shows_what_arrives(new_page, desk, service, complaints):
    page, phones, url = new_page(viewport=PHONE, timezone_id="Asia/Tokyo"), [], desk.server.url
    context = page.context

    def subscribe(key):
        phones.append(service.subscribe(key.replace("+", "-").replace("/", "_").rstrip("=")))
        return {"endpoint": phones[0].subscription["endpoint"], "keys": phones[0].subscription}

    context.expose_function("subscribeAtLoopback", subscribe)
    context.add_init_script(_STAND_INS)
    context.grant_permissions(["notifications"])
    desk.open(page).goto(f"{url}/account")
    page.get_by_role("link", name="Devices and hours").click()
    expect(page.get_by_label("Time zone")).to_have_value("Asia/Tokyo")
    page.get_by_role("button", name="Turn on for this device").dblclick()
    expect(page.get_by_text("A test is on its way")).to_be_visible()
    expect(page.locator("#turn-on")).to_be_hidden()
    [phone] = phones
    assert phone.titles == ["Needs You: This is a test"]
    assert (serious_violations(page), scrolls_sideways(page)) == ([], False)

    devtools, registrations = context.new_cdp_session(page), []
    manifest = devtools.send("Page.getAppManifest")
    assert (manifest["errors"], json.loads(manifest["data"])["display"]) == ([], "standalone")
    assert context.request.head(manifest["url"]).headers["content-type"] == "application/manifest+json"
    for icon in json.loads(manifest["data"])["icons"]:
        image = Image.open(io.BytesIO(context.request.get(f"{url}/static/{icon['src']}").body()))
        assert "{}x{}".format(*image.size) == icon["sizes"]

    page.get_by_label("Play a sound").check()
    page.wait_for_function("() => tones == 2")
    page.evaluate("""() => {
        localStorage.notifications = "on";
        document.hasFocus = () => false;
        window.fromTab = 0;
        window.Notification = class { static permission = "granted"; constructor() { fromTab++; } };
    }""")
    request = desk.post(summary="Refund order 7")
    page.wait_for_function("() => tones == 4 && badge == 1")

    devtools.on(
        "ServiceWorker.workerRegistrationUpdated", lambda said: registrations.extend(said["registrations"])
    )
    devtools.send("ServiceWorker.enable")
    until(lambda: page.evaluate("true") and registrations and len(phone.pushes) == 2)
    to = {"origin": url, "registrationId": registrations[0]["registrationId"]}
    [worker] = context.service_workers
    worker.evaluate("() => { navigator.setAppBadge = async (count) => { self.badge = count; }; }")

    def deliver(push):
        """Waits for the worker's last step: Chromium can forget a notification that is listed too early."""
        worker.evaluate("self.badge = null")
        devtools.send("ServiceWorker.deliverPushMessage", to | {"data": json.dumps(push)})
        assert until(lambda: worker.evaluate("self.badge")) == push["count"]

    deliver(phone.pushes[1])
    [shown] = page.evaluate(_SHOWN)
    assert shown == {
        "title": "Review needed: Refund order 7",
        "body": "High · agent\nrefund {}",
        "path": f"/requests/{request['id']}",
    }

    # Only a real tap may open a window.
    opened = worker.evaluate("""async () => {
        const [notification] = await registration.getNotifications();
        const url = new Promise((resolve) => { clients.openWindow = resolve; });
        const tap = new NotificationEvent("notificationclick", { notification });
        tap.waitUntil = () => {};
        dispatchEvent(tap);
        return url;
    }""")
    assert (opened, desk.told(request, wait=0)["status"]) == (request["url"], "pending")

    deliver(phone.pushes[1])
    deliver({"title": "Nobody is available", "tag": "admins", "path": "/settings/people", "count": 1})
    desk.agent.post(f"/requests/{request['id']}/withdraw").raise_for_status()
    page.wait_for_function("() => badge == 0")
    until(lambda: len(page.evaluate(_SHOWN)) < 2)
    assert [each["title"] for each in page.evaluate(_SHOWN)] == ["Nobody is available"]

    assert page.evaluate("fromTab") == 0, "the push has said it already"
    page.evaluate("localStorage.removeItem('subscription')")
    desk.post()
    page.wait_for_function("() => fromTab == 1")
    page.goto(url + PAGE)
    expect(page.get_by_text("no longer takes pushes")).to_be_visible()
    expect(page.get_by_role("button", name="Turn on for this device")).to_be_enabled()

    page.goto(url)
    assert page.evaluate("caches.keys()") == []
    complaints.tolerate("WebSocket", "ERR_CONNECTION")
    desk.server.kill()
    with pytest.raises(Exception, match="ERR_CONNECTION_REFUSED"):
        page.reload()
