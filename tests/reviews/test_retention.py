import io
from datetime import timedelta

import pytest
import time_machine
from django.core.management import call_command
from django.utils import timezone

from audit.models import Entry
from hitl_site.celery import app
from reviews import tasks
from reviews.models import Request, Screenshot
from reviews.workflow import retention
from tests.support.pictures import handoff_with_screenshot

PRIVATE = "Ada Lovelace"


@pytest.fixture(autouse=True)
def thirty_days(settings, monkeypatch):
    settings.RETENTION_DAYS = 30
    monkeypatch.setattr(retention, "_AT_A_TIME", 2)


def erase_after(days):
    with time_machine.travel(timezone.now() + timedelta(days=days)):
        tasks.erase_old()
    return {str(request.id) for request in Request.objects.exclude(erased_at=None)}


def test_old_content_is_erased_once_and_the_trail_still_verifies(as_agent, as_reviewer, client, reviewer):
    edited = as_agent.submit(args={"to": PRIVATE}, summary=f"Refund {PRIVATE}", context={"name": PRIVATE})
    as_reviewer.decide(edited, "edit", args={"to": PRIVATE, "amount": 1})
    as_agent.post(f"/requests/{edited['id']}/outcome", {"ok": True, "detail": PRIVATE})
    handoff = as_agent.submit(handoff=handoff_with_screenshot())
    as_reviewer.decide(handoff, "done")
    question = as_agent.submit(question=f"Who is {PRIVATE}?")
    as_reviewer.decide(question, "reject")
    unasked = as_agent.submit(risk="safe", args={"to": PRIVATE})
    closed = {request["id"] for request in (edited, handoff, question, unasked)}

    assert erase_after(29) == set()
    assert erase_after(31) == erase_after(32) == closed

    assert PRIVATE not in str([*Request.objects.values(), *Entry.objects.values()])
    assert set(Request.objects.values_list("digest_key", "fingerprint")) == {("", "")}
    assert not Screenshot.objects.exists()
    assert Entry.objects.filter(type="request.erased").count() == len(closed)
    call_command("audit", "verify", stdout=io.StringIO())
    assert as_agent.read(edited)["status"] == "edited"
    client.force_login(reviewer)
    for path in ("/activity", "/audit", *(f"/requests/{request_id}" for request_id in closed)):
        assert client.get(path).status_code == 200


def test_what_waits_or_can_still_be_claimed_is_kept(as_agent, as_reviewer):
    as_agent.post("/flags", {"kind": "pr", "target": "161", "title": "Stalled"})
    approved = as_agent.submit()
    as_reviewer.decide(approved, "approve")
    Request.objects.filter(id=approved["id"]).update(claim_by=timezone.now() + timedelta(days=40))
    assert erase_after(39) == set()
    assert erase_after(41) == {approved["id"]}


def test_a_dismissed_flag_stays_dismissed_and_can_be_cleared(as_agent, as_reviewer):
    name = {"kind": "pr", "target": "161"}
    flag = as_agent.post("/flags", name | {"title": "Stalled"}).json()
    as_reviewer.decide(flag, "done")
    assert erase_after(31) == {flag["id"]}
    again = as_agent.post("/flags", name | {"title": "Stalled"})
    assert (again.status_code, again.json()["status"]) == (200, "done")
    assert as_agent.post("/flags/clear", name).json() == {"cleared": True}


def test_the_key_of_an_erased_request_never_runs_anything_again(as_agent):
    call = {"tool": "refund", "risk": "safe", "key": "once"}
    as_agent.submit(**call)
    erase_after(31)
    assert as_agent.post("/requests", call).json()["code"] == "key_conflict"


@pytest.mark.parametrize("days", [0, 999_999_999])
def test_nothing_is_erased_unless_asked_for(as_agent, settings, days):
    settings.RETENTION_DAYS = days
    as_agent.submit(risk="safe")
    assert erase_after(4000) == set()


def test_beat_runs_it():
    assert tasks.erase_old.name in [entry["task"] for entry in app.conf.beat_schedule.values()]
