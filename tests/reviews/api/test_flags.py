from audit.models import Entry
from reviews.models import Request

NAME = {"kind": "stalled", "target": "PR 161"}
FLAG = NAME | {"title": "PR 161 has stalled"}


def test_raising_on_every_tick_is_one_episode(as_agent):
    statuses = [as_agent.post("/flags", FLAG).status_code for _ in range(5)]
    assert statuses == [201, 200, 200, 200, 200]
    assert Request.objects.count() == Entry.objects.exclude(request=None).count() == 1
    refreshed = as_agent.post("/flags", FLAG | {"title": "Still stalled"}).json()
    assert (refreshed["flag"]["title"], refreshed["expires_at"]) == ("Still stalled", None)


def test_clearing_ends_the_episode_of_that_kind_only(as_agent, as_viewer):
    first = as_agent.post("/flags", FLAG).json()
    as_agent.post("/flags", FLAG | {"kind": "ready"})
    assert [as_agent.post("/flags/clear", NAME).json()["cleared"] for _ in "12"] == [True, False]
    assert as_agent.read(first)["status"] == "cleared"
    assert [(group["name"], group["count"]) for group in as_viewer.get("/needs-you").json()["groups"]] == [
        ("flags", 1)
    ]
    assert as_agent.post("/flags", FLAG).status_code == 201


def test_a_dismissed_flag_stays_away_until_it_is_worse_or_cleared(as_agent, as_reviewer):
    flag = as_agent.post("/flags", FLAG).json()
    assert as_reviewer.decide(flag, "reject").json()["code"] == "wrong_pattern"
    as_reviewer.decide(flag, "done")
    assert as_agent.post("/flags", FLAG).json()["status"] == "done"
    worse = as_agent.post("/flags", FLAG | {"severity": "critical"})
    assert (worse.status_code, worse.json()["status"]) == (201, "pending")
    as_reviewer.decide(worse.json(), "done")
    as_agent.post("/flags/clear", NAME)
    assert as_agent.post("/flags", FLAG).status_code == 201
    assert Entry.objects.filter(type="request.decided").count() == 2


def test_a_dismissal_holds_only_for_the_severity_that_was_shown(as_agent, as_reviewer):
    flag = as_agent.post("/flags", FLAG).json()
    as_agent.post("/flags", FLAG | {"severity": "critical"})
    late = as_reviewer.decide(flag, "done", severity="warning")
    assert (late.status_code, late.json()["code"]) == (409, "conflict")
    assert as_agent.read(flag)["status"] == "pending"
    as_agent.post("/flags", FLAG | {"severity": "info"})
    assert as_reviewer.decide(flag, "done", severity=" Warning").json()["status"] == "done"
    assert as_reviewer.decide(as_agent.submit(), "done", severity="info").status_code == 422
