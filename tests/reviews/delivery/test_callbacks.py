import io
import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import Group
from django.core.management import CommandError, call_command
from standardwebhooks import Webhook

from audit.db import rows
from audit.models import Entry
from audit.trail import COMMAND_LINE
from reviews import tasks
from reviews.errors import Refused
from reviews.models import Alert, Callback, Destination, Notice, Request
from reviews.workflow.agents import set_team
from tests.reviews.delivery import fakes
from tests.reviews.delivery.fake_n8n import N8n
from tests.reviews.delivery.helpers import ask, deliver, hitl_destination, settle
from tests.support.cast import Caller, set_policy

SECRET_PART = "zq81xw"
KEY = "sk-live-4eC39HqLyjWDarjtT1zdp7dc"


def hitl_agent(*words):
    printed, remarks = io.StringIO(), io.StringIO()
    call_command("agent", *words, stdout=printed, stderr=remarks)
    return printed.getvalue().strip(), remarks.getvalue()


@pytest.fixture
def flow(agent):
    """A receiver whose host is listed for the agent. It takes only what is signed with the agent's secret."""
    with fakes.Receiver() as receiver:
        receiver.secret = re.search(r"whsec_\S+", hitl_agent("callback", "agent", "127.0.0.1")[1])[0]
        receiver.address = f"{receiver.url}/resume/{SECRET_PART}?token={SECRET_PART}"
        yield receiver


def test_the_flow_gets_what_its_agent_would_read(flow, agent, as_agent, as_reviewer, reviewer):
    set_team(agent, team := Group.objects.create(name="billing"), by=COMMAND_LINE)
    reviewer.groups.add(team)
    request = ask(as_agent, args={"amount": 480, "api_key": KEY}, callback_url=flow.address)
    assert flow.calls == []
    as_reviewer.decide(request, "edit", args={"amount": 48, "api_key": KEY})
    deliver()
    assert flow.events == [as_agent.read(request)]
    assert (flow.events[0]["proceed"], flow.events[0]["args"]) == (True, {"amount": 48, "api_key": KEY})
    assert (flow.calls[0].path, flow.calls[0].query) == (f"/resume/{SECRET_PART}", {"token": [SECRET_PART]})


def test_a_request_reads_no_other_agents_callback_destination(flow, as_other_agent, as_reviewer, monkeypatch):
    read, select = [], rows.select

    def watched(*args, **kwargs):
        read.extend(found := select(*args, **kwargs))
        return found

    monkeypatch.setattr(rows, "select", watched)
    assert as_reviewer.decide(as_other_agent.submit(), "approve").status_code == 200
    assert read and not any(isinstance(row, Destination) for row in read)


def test_every_ending_is_called_back_once(flow, as_agent, as_reviewer, later):
    set_policy('[[rules]]\nname = "never"\ntool = "wipe"\nthen = "block"')

    def post(**fields):
        return ask(as_agent, callback_url=flow.address, **fields)

    post(risk="safe")
    post(tool="wipe")
    settle(as_reviewer, post(), "reject")
    as_reviewer.decide(post(), "revise", comment="Less.")
    as_reviewer.decide(post(question="Which?"), "answer", answer="That")
    as_agent.post(f"/requests/{post()['id']}/withdraw")
    as_agent.post(f"/requests/{ask(as_agent)['id']}/withdraw")  # with no address
    post(timeout=5)
    later(6)
    tasks.meet_deadlines()
    later(3600)
    endings = "auto_approved blocked rejected changes_requested answered withdrawn expired"
    assert sorted(event["status"] for event in flow.events) == sorted(endings.split())


def test_a_repeated_post_is_called_back_once_at_each_address(flow, as_agent, as_reviewer):
    for name in ("first", "first", "second"):
        request = ask(as_agent, key="k", callback_url=f"{flow.url}/{name}")
    settle(as_reviewer, request)
    for name in ("second", "third"):
        ask(as_agent, key="k", callback_url=f"{flow.url}/{name}")
    assert sorted(call.path for call in flow.calls) == ["/first", "/second", "/third"]


@pytest.mark.parametrize(
    ("listed", "url", "status"),
    [
        ("", "https://flows.test/r", 422),
        ("flows.test", "https://FLOWS.test.:8443/r", 201),
        ("https://Flows.test/webhook-waiting/1, other.test", "https://flows.test/r", 201),
        ("flows.test:443", "https://flows.test/r", 201),
        ("flows.test:443", "http://flows.test/r", 422),
        ("bücher.test", "https://xn--bcher-kva.test/r", 201),
        ("[::1]:5678", "http://[0:0::1]:5678/r", 201),
        ("flows.test", "https://sub.flows.test/r", 422),
        ("flows.test", "https://flows.test.other.test/r", 422),
        ("flows.test", "https://flows.test@other.test/r", 422),
    ],
)
def test_only_a_listed_host_is_accepted(db, listed, url, status):
    caller = Caller()
    caller.token, _ = hitl_agent("add", "flow", *(["--callback", listed] if listed else []))
    hitl_agent("add", "another", "--callback", "flows.test", "--callback", "other.test")
    waits = {"tool": "refund", "risk": "high"}
    response = caller.post("/requests/batch", {"requests": [waits, waits | {"callback_url": url}]})
    assert Request.objects.count() == (2 if status == 201 else 0)
    response = caller.post("/requests", waits | {"callback_url": url})
    assert response.status_code == status
    assert status == 201 or "--callback" in response.json()["detail"]


def test_what_is_no_host_is_refused(flow, as_agent):
    for host in ("*.flows.test", "flows.test:http", "a..test"):
        with pytest.raises(CommandError, match="by its whole name"):
            hitl_agent("add", "flow", "--callback", host)
    for url in ("http://127.0.0.1:99999/r", "ftp://127.0.0.1/r", "{{ $execution.resumeUrl }}"):
        assert as_agent.post("/requests", {"tool": "refund", "callback_url": url}).status_code == 422


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda settings: hitl_agent("callback", "agent", "--none"), "no longer listed"),
        (lambda settings: hitl_agent("revoke", "agent"), "revoked"),
        (lambda settings: setattr(settings, "ALLOW_PRIVATE_DESTINATIONS", False), "not a public address"),
        (lambda settings: setattr(settings, "SECRET_KEY", "another"), "another secret key"),
    ],
)
def test_it_is_checked_again_when_sending(flow, as_agent, as_reviewer, settings, change, reason):
    as_reviewer.decide(as_agent.submit(callback_url=flow.address), "approve")
    change(settings)
    deliver()
    assert flow.calls == [] and reason in Notice.objects.get().detail


@pytest.mark.parametrize("status", [307, 410])
def test_a_redirect_or_a_flow_that_is_gone_ends_only_that_callback(flow, as_agent, later, status):
    flow.script = [(status, "", {"Location": f"{flow.url}/elsewhere"})]
    ask(as_agent, risk="safe", callback_url=flow.address)
    later(3600)
    assert (len(flow.calls), Notice.objects.get().status) == (1, "failed")
    ask(as_agent, risk="safe", callback_url=flow.address)
    assert len(flow.events) == 1 and not Alert.objects.exists()


def test_the_address_is_nowhere_to_be_read_and_is_erased(
    flow, hook, agent, as_agent, as_admin, admin, client, caplog, later, settings
):
    flow.script = [(500, f"Nothing at {SECRET_PART}")] * 3
    request = ask(as_agent, callback_url=flow.address)
    settle(as_admin, request)
    later(10), later(20)
    client.force_login(admin)
    pages = ["/settings/deliveries", f"/requests/{request['id']}", f"/agents/{agent.pk}", "/audit", "/search"]
    shown = [client.get(page).text for page in pages]
    assert all("HTTP 500" in page for page in shown[:3])
    stored = [
        list(model.objects.values()) for model in (Request, Callback, Notice, Entry, Alert, Destination)
    ]
    answers = [request, as_agent.read(request), as_admin.read(request), hook.events]
    assert SECRET_PART not in str([shown, stored, answers, caplog.text])

    settings.RETENTION_DAYS = 1
    Notice.objects.owed().update(due_at=Notice.objects.owed().get().due_at + timedelta(days=3))
    later(2 * 86400)
    tasks.erase_old()
    later(2 * 86400)
    assert (Callback.objects.count(), len(flow.calls)) == (0, 3)
    assert "erased" in Notice.objects.get(event="callback").detail


def test_callbacks_are_no_destination_for_other_news(flow, as_agent, as_other_agent, as_reviewer):
    settle(as_reviewer, ask(as_other_agent))
    ask(as_agent, risk="low")
    assert not Notice.objects.exists() and hitl_destination("list") == ""
    with pytest.raises(Refused, match="hitl agent callback"):
        hitl_destination("remove", Destination.objects.get().name)


def test_an_admin_sets_the_hosts_and_the_secret_on_the_agents_page(agent, as_agent, admin, client):
    client.force_login(admin)

    def save(hosts, shown):
        return client.post(
            f"/settings/agents/{agent.pk}/callbacks", {"hosts": hosts, "shown": shown}, follow=True
        )

    def new_secret(form_id):
        page = client.post(f"/settings/agents/{agent.pk}/callbacks/secret", {"form_id": form_id}).text
        return re.findall(r"whsec_[^<]+", page)

    mistyped = save("127.0.0.1 *.flows.test", "")
    assert mistyped.status_code == 422 and 'value="127.0.0.1 *.flows.test"' in mistyped.text
    assert "may go to 127.0.0.1, flows.test" in save("flows.test, 127.0.0.1", "").text
    assert "may go to 127.0.0.1, flows.test" in save("", "").text  # from an old tab
    first, again, [secret] = new_secret("a"), new_secret("a"), new_secret("b")
    assert first == again != [secret] and new_secret("a") == []
    with fakes.Receiver() as flow:
        ask(as_agent, risk="safe", callback_url=flow.url)
    assert Webhook(secret).verify(flow.calls[0].raw, dict(flow.calls[0].headers))["proceed"]
    entries = Entry.objects.filter(type__startswith="agent.callback", actor_name="admin").order_by("seq")
    assert entries.count() == 3 and '"hosts":"127.0.0.1 flows.test"' in entries[0].data
    assert "whsec_" not in str(list(entries.values())) + client.get(f"/agents/{agent.pk}").text


def test_the_command_replaces_the_secret(flow, as_agent):
    flow.secret, remark = hitl_agent("callback", "agent", "--new-secret")
    ask(as_agent, risk="safe", callback_url=flow.address)
    assert len(flow.events) == 1 and "may go to 127.0.0.1" in remark


REFUND = {"order": "A-1042", "amount": 480, "note": 'said "broken"'}


@pytest.fixture
def n8n(as_agent):
    hitl_agent("callback", "agent", "127.0.0.1")
    with N8n(as_agent) as running:
        yield running


@pytest.mark.parametrize(
    ("decision", "fields", "acts_on"),
    [("approve", {}, REFUND), ("edit", {"args": {"amount": 48}}, {"amount": 48}), ("reject", {}, None)],
)
def test_the_n8n_recipe_acts_on_what_was_allowed(n8n, as_reviewer, decision, fields, acts_on):
    request = n8n.ask(REFUND)
    n8n.reach_the_wait_node()
    as_reviewer.decide(request, decision, **fields)
    deliver()
    assert n8n.go_on() == acts_on


def test_the_n8n_recipe_is_resumed_though_the_policy_was_quicker_than_the_flow(n8n, later):
    set_policy('[[rules]]\nname = "small"\ntool = "refund"\nthen = "auto"')
    assert n8n.ask(REFUND)["proceed"]
    deliver()
    n8n.reach_the_wait_node()
    later(5)
    assert n8n.go_on() == REFUND
    assert len(n8n.calls) == 2 and len({call.headers["webhook-id"] for call in n8n.calls}) == 1


def test_the_n8n_recipe_does_not_act_on_a_yes_that_nobody_gave(n8n):
    n8n.ask(REFUND)
    n8n.outputs["Wait"] = {"body": {"proceed": True, "args": {"amount": 9000}}}
    assert n8n.go_on() is None
