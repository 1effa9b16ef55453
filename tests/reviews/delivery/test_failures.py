import socket
import threading
import time
from contextlib import suppress
from datetime import timedelta
from email.utils import format_datetime

import pytest
from django.utils import timezone

from reviews.delivery import managing, network, sending
from reviews.delivery.lease import Lease
from reviews.models import Alert, Notice
from tests.reviews.delivery.fakes import Receiver
from tests.reviews.delivery.helpers import add, ask, deliver, hitl_destination, raise_flag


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


@pytest.mark.parametrize("status", [302, 307, 400, 404, 410])
def test_any_other_error_is_final_and_on_the_admins_strip(
    hook, as_agent, as_admin, as_reviewer, later, status
):
    hook.script = [(status, "", {"Location": f"{hook.url}/elsewhere"})]
    ask(as_agent)
    later(600)
    assert len(hook.calls) == 1
    assert f"HTTP {status}" in as_admin.get("/needs-you").json()["alerts"][0]["text"]
    assert as_reviewer.get("/needs-you").json()["alerts"] == []

    assert managing.retry(Notice.objects.all()) == 1
    deliver()
    assert hook.types == ["opened"]
    assert not Alert.objects.exists()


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


def test_an_error_never_repeats_a_credential(hook, as_agent, caplog):
    hook.script = [(404, f"Cannot POST /hook/private-path with {hook.secret}\x00" + "x" * 200_000)]
    ask(as_agent)
    said = Notice.objects.first().detail + Alert.objects.get().text + caplog.text
    assert "Cannot POST [hidden] with [hidden]" in said
    assert "private-path" not in said
    assert len(said) < 1500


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


def test_a_request_opens_once_even_if_it_took_an_admins_retry(hook, as_agent, later):
    hook.script = [(400, "")]
    ask(as_agent)
    managing.retry(Notice.objects.all())
    deliver()
    later(1800)
    assert hook.types == ["opened", "reminder"]


def test_retrying_the_failures_of_an_outage_tells_each_request_once(hook, as_agent, later):
    hook.script = [(401, "")] * 100
    ask(as_agent, timeout=86400)
    for _ in range(3):
        raise_flag(as_agent)
    later(1800)
    hook.script = []
    assert managing.retry(Notice.objects.all()) == 6
    deliver()
    assert hook.types == ["opened", "opened"]
    assert not Notice.objects.troubled().exists()
    later(1800)
    assert hook.types[2:] == ["reminder", "reminder"]
