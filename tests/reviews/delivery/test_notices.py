import io
from datetime import timedelta

import pytest
import time_machine
from django.core.management import call_command
from django.utils import timezone

from reviews.workflow import retention
from tests.reviews.delivery import fakes
from tests.reviews.delivery.helpers import deliver

KEY = "sk-ant-api03-" + "Zq7" * 12


def post(caller, **fields):
    response = caller.post("/notices", {"title": "Nightly finished", **fields})
    assert response.status_code == 201, response.content
    deliver()
    return response.json()


def test_a_notice_is_told_once_and_nothing_waits(hook, slack, as_agent, as_reviewer, later):
    notice = post(as_agent, body="412 rows", severity=" Warning ", kind="etl", target=7, session="run-1")
    later(100_000)
    assert (notice["kind"], notice["status"], notice["proceed"]) == ("notice", "posted", False)
    assert hook.types == ["notice"]
    assert hook.events[0]["data"]["notice"] == {
        "title": "Nightly finished",
        "body": "412 rows",
        "severity": "warning",
        "kind": "etl",
        "target": "7",
        "url": None,
        "session": "run-1",
    }
    assert [message["text"] for message in slack.messages] == ["Notice: Nightly finished"]
    assert as_reviewer.get("/needs-you").json()["count"] == 0
    assert as_reviewer.decide(notice, "done").status_code == 409
    assert as_agent.post(f"/requests/{notice['id']}/claim", {"claim": "x"}).status_code == 409


def test_repeats_keep_quiet_for_a_window_unless_they_are_graver(hook, as_agent, as_other_agent, later):
    about = {"kind": "etl", "target": "orders"}
    post(as_agent, title="first", **about)
    post(as_other_agent, title="repeat", **about)
    post(as_agent, title="elsewhere", kind="etl", target="users")
    post(as_agent, title="graver", severity="critical", **about)
    post(as_agent, title="milder", severity="warning", **about)
    for title in ("plain", "plain", "other"):
        post(as_agent, title=title)
    later(1801)
    post(as_agent, title="next window", **about)
    told = [event["data"]["summary"] for event in hook.events]
    assert told == ["first", "elsewhere", "graver", "plain", "other", "next window"]


def test_a_burst_of_notices_becomes_a_digest_that_critical_ones_skip(slack, as_agent, later):
    for number in range(9):
        post(as_agent, target=number)
    post(as_agent, title="Disk full", severity="critical")
    later(60)
    assert [message["text"] for message in slack.messages[5:]] == [
        "Notice: Disk full",
        "Notices: 4 more notices",
    ]


def test_filters_apply_and_services_that_need_a_closing_hear_nothing(connect, as_agent):
    deaf = [connect(fakes.PagerDuty), github := connect(fakes.GitHub)]
    filters = [{"least_severity": "critical"}, {"kinds": "flag"}, {"only_waiting": "true"}, {"after": 5}]
    deaf += [connect(fakes.Receiver, f"hook-{n}", **each) for n, each in enumerate(filters)]
    keen = connect(fakes.Receiver, kinds="notice", least_risk="critical")
    post(as_agent, severity="warning", url=github.issue)
    assert ([fake.calls for fake in deaf], keen.types) == ([[]] * 6, ["notice"])


def test_it_is_shown_masked_audited_and_erased(hook, as_agent, as_reviewer, reviewer, client, settings):
    notice = post(as_agent, title=f"Rotated {KEY}", body=f"<b>now</b> {KEY}", target=KEY, session="run-1")
    client.force_login(reviewer)
    pages = [client.get(path).text for path in ("/activity", "/session?name=run-1", notice["url"])]
    assert all("Rotated" in page and "<b>now" not in page for page in pages)
    trail = as_reviewer.get("/audit", request=notice["id"]).json()["items"]
    assert {entry["type"] for entry in trail} == {"request.created", "request.decided"}
    assert KEY not in str([pages, trail, hook.events, as_reviewer.read(notice)])

    settings.RETENTION_DAYS = 1
    with time_machine.travel(timezone.now() + timedelta(days=2)):
        retention.erase_old()
    assert "Rotated" not in str(as_agent.read(notice)) + client.get(notice["url"]).text
    call_command("audit", "verify", stdout=io.StringIO())


@pytest.mark.parametrize("field", [{"title": " "}, {"severity": "loud"}, {"url": "ftp://x"}, {"titel": "x"}])
def test_a_mistake_is_named(as_agent, field):
    response = as_agent.post("/notices", {"title": "Done", **field})
    assert (response.status_code, [each["field"] for each in response.json()["errors"]]) == (422, list(field))


def test_notices_count_towards_the_rate_limit(as_agent, settings):
    settings.RATE_LIMIT = 2
    assert [as_agent.post("/notices", {"title": "Done"}).status_code for _ in range(3)] == [201, 201, 429]
