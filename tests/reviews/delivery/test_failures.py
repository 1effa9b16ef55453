import socket
import threading
import time
from contextlib import ExitStack, suppress
from datetime import timedelta
from email.utils import format_datetime
from urllib.parse import urlsplit

import pytest
from django.utils import timezone

from reviews.delivery import managing, network, sending
from reviews.delivery.lease import Lease
from reviews.models import Alert, Destination, Notice
from tests.reviews.delivery.fakes import Ntfy, Receiver
from tests.reviews.delivery.helpers import add, ask, ask_many, deliver, hitl_destination, raise_flag


@pytest.mark.parametrize("answer", [(500, "oops"), (503, ""), (429, ""), (408, ""), lambda call: None])
def test_a_passing_error_is_retried_within_ten_seconds_under_the_same_id(hook, as_agent, later, answer):
    hook.script = [answer]
    ask(as_agent)
    later(1)
    assert hook.events == []
    later(3)
    assert hook.types == ["opened"]
    assert len({call.headers["webhook-id"] for call in hook.calls}) == 1
    assert not Alert.objects.exists()


@pytest.mark.parametrize("status", [302, 400, 404, 410])
def test_any_other_error_is_final_and_on_the_admins_strip(
    connect, as_agent, as_admin, as_reviewer, later, status
):
    ntfy = connect(Ntfy)
    ntfy.script = [(status, "", {"Location": f"{ntfy.url}/elsewhere"})]
    ask(as_agent)
    later(600)
    assert len(ntfy.calls) == 1
    assert f"HTTP {status}" in as_admin.get("/needs-you").json()["alerts"][0]["text"]
    assert as_reviewer.get("/needs-you").json()["alerts"] == []

    assert managing.retry(Notice.objects.all()) == 1
    deliver()
    assert len(ntfy.messages) == 1
    assert not Alert.objects.exists()


def test_a_webhook_is_tried_again_after_any_status_but_410(hook, as_agent, later):
    hook.script = [(status, "", {"Location": f"{hook.url}/elsewhere"}) for status in (307, 400, 401, 404)]
    ask(as_agent)
    for _ in range(4):
        later(60)
    assert (hook.types, {call.path for call in hook.calls}) == (["opened"], {"/hook/private-path"})


def test_410_switches_a_webhook_off_and_admins_are_told(hook, as_agent, as_admin, later):
    hook.script = [(410, "")]
    ask_many(as_agent, 3)
    later(0)
    later(600)
    assert (len(hook.calls), Destination.objects.get().enabled) == (1, False)
    assert "webhook was switched off. HTTP 410" in Alert.objects.get().text
    assert len(as_admin.get("/audit", type="destination.switched_off").json()["items"]) == 1


def test_a_backlog_is_not_tried_at_full_speed_on_a_receiver_that_is_down(hook, as_agent, later):
    hook.script = [(503, "")] * 21
    ask_many(as_agent, 40)
    later(0)
    assert len(hook.calls) == 20
    for _ in range(3):
        later(2)
    assert len(hook.events) == 40


@pytest.mark.parametrize(
    ("body", "kind", "said"),
    [
        ("<html><head><title>Bad &amp; gone</title></head></html>", None, "a web page, “Bad & gone”."),
        ("\n<!DOCTYPE html><p>Oops</p>", "text/plain", ": it answered with a web page."),
        ("<div>Oops</div>", "text/html; charset=utf-8", ": it answered with a web page."),
        ("No such hook", "text/html", ": No such hook"),
        ({"error": {"code": 7, "message": "No such hook"}}, "application/json", ": No such hook"),
        ("GIF89a", "image/gif", "HTTP 502."),
    ],
)
def test_a_receivers_error_is_put_in_words(hook, as_agent, body, kind, said):
    hook.script = [(502, body, {"Content-Type": kind} if kind else {})]
    ask(as_agent)
    assert Destination.objects.get().last_error.endswith(said)


def test_silent_addresses_of_a_name_leave_time_for_the_one_that_answers(hook, as_agent, monkeypatch):
    with ExitStack() as held:
        addresses = []
        for _ in range(4):  # a listener whose queue is full answers nobody
            address = held.enter_context(socket.create_server(("127.0.0.1", 0), backlog=0)).getsockname()
            held.enter_context(socket.create_connection(address))
            addresses.append(address)
        addresses.append(("127.0.0.1", urlsplit(hook.url).port))
        found = [(socket.AF_INET, socket.SOCK_STREAM, 6, "", address) for address in addresses]
        monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: found)
        ask(as_agent)
    assert hook.types == ["opened"]


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_pauses_the_whole_destination(hook, as_agent, later, as_date):
    until = format_datetime(timezone.now() + timedelta(seconds=120), usegmt=True)
    hook.script = [(429, "", {"Retry-After": until if as_date else 120})]
    ask(as_agent)
    ask(as_agent)
    later(118)
    assert len(hook.calls) == 1
    later(2)
    assert hook.types == ["opened", "opened"]


@pytest.mark.parametrize("wait", ["99999999999999", "inf", "nan", "-5", "soon"])
def test_an_absurd_retry_after_costs_an_hour_at_most(connect, as_agent, later, wait):
    hook = connect(Receiver)
    hook.script = [(429, "", {"Retry-After": wait})]
    ask(as_agent, timeout=10_000)
    later(3600)
    assert hook.types == ["opened"]


def test_one_notice_that_fails_does_not_hold_up_the_next(hook, as_agent, later):
    hook.script = [(500, "")]
    ask(as_agent)
    second = ask(as_agent)
    assert [event["data"]["id"] for event in hook.events] == [second["id"]]


def test_retries_raise_an_alert_and_end_after_a_day(hook, as_agent, later):
    hook.script = [(500, "")] * 100
    ask(as_agent, risk="low")
    later(4)
    assert not Alert.objects.exists()
    later(8)
    assert Alert.objects.get().path == hook.destination.get_absolute_url()
    for _ in range(30):
        later(3600)
    assert Notice.objects.get().status == "failed"
    assert len(hook.calls) == 27

    hitl_destination("remove", "webhook")
    assert not Alert.objects.exists()


def test_an_error_never_repeats_a_credential(hook, as_agent, later, caplog):
    hook.script = [(404, f"Cannot POST /hook/private-path with {hook.secret}\x00" + "x" * 200_000)] * 3
    ask(as_agent)
    later(4)
    later(8)
    said = Notice.objects.first().detail + Alert.objects.get().text + caplog.text
    assert "Cannot POST [hidden] with [hidden]" in said
    assert "private-path" not in said
    assert len(said) < 2500


def test_an_answer_that_drips_is_cut_off_at_the_time_limit(as_agent, monkeypatch):
    monkeypatch.setattr(network, "TIME_LIMIT_SECONDS", 0.3)

    def drip(listener):
        with suppress(OSError), listener.accept()[0] as line:
            while True:
                line.sendall(b"H")
                time.sleep(0.02)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, args=[listener], daemon=True).start()
        add("slow", "webhook", url=f"http://127.0.0.1:{listener.getsockname()[1]}")
        ask(as_agent)
    notice = Notice.objects.get()
    assert (notice.status, notice.detail) == ("owed", "127.0.0.1 did not answer in time.")


def test_a_second_sender_waits_until_the_first_ones_lease_runs_out(hook, as_agent, later):
    as_agent.submit()
    assert Lease(hook.destination.pk).take()
    sending.drain(hook.destination.pk)
    later(9)
    assert hook.events == []
    later(1)
    assert hook.types == ["opened"]


def test_under_another_secret_key_credentials_must_be_entered_again(hook, as_agent, settings):
    settings.SECRET_KEY = "another"
    ask(as_agent)
    assert hook.calls == []
    assert "must be entered again" in Alert.objects.get().text
    assert "must be entered again" in hitl_destination("list")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433"])
def test_a_private_address_is_refused_on_connecting(as_agent, settings, host):
    settings.ALLOW_PRIVATE_DESTINATIONS = False
    with Receiver() as hook:
        add("inside", "webhook", url=hook.url.replace("127.0.0.1", host))
        ask(as_agent)
    assert hook.calls == []
    assert "HITL_ALLOW_PRIVATE_DESTINATIONS" in Notice.objects.get(status="failed").detail


def test_only_global_addresses_count_as_public():
    private = ["10.0.0.1", "100.64.0.1", "169.254.0.1", "0.0.0.0", "224.0.0.1", "::1", "fd00::1", "fec0::1"]
    wrapped = ["::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "::10.0.0.1"]
    public = ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"]
    assert list(filter(network.is_global, private + wrapped + public)) == public


def headings(ntfy):
    return [message["title"].partition(":")[0] for message in ntfy.messages]


def test_a_request_opens_once_even_if_it_took_an_admins_retry(connect, as_agent, later):
    ntfy = connect(Ntfy)
    ntfy.script = [(400, "")]
    ask(as_agent)
    managing.retry(Notice.objects.all())
    deliver()
    later(1800)
    assert headings(ntfy) == ["Review needed", "Still waiting"]


def test_retrying_the_failures_of_an_outage_tells_each_request_once(connect, as_agent, later):
    ntfy = connect(Ntfy)
    ntfy.script = [(401, "")] * 100
    ask(as_agent, timeout=86400)
    for _ in range(3):
        raise_flag(as_agent)
    later(1800)
    ntfy.script = []
    assert managing.retry(Notice.objects.all()) == 6
    deliver()
    assert sorted(headings(ntfy)) == ["Flagged", "Review needed"]
    assert not Notice.objects.troubled().exists()
    later(1800)
    assert sorted(headings(ntfy)[2:]) == ["Still flagged", "Still waiting"]
