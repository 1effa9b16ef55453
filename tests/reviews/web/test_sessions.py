import re

import pytest
from django.utils.html import strip_tags

from reviews.web.history import sessions, timeline


@pytest.fixture(autouse=True)
def signed_in(client, viewer):
    client.force_login(viewer)


def runs(page):
    return [(run.latest.session, run.requests, run.waiting) for run in page.context["runs"]]


def test_runs_are_listed_by_their_latest_request(client, as_agent):
    for session, risk in [("a", "high"), ("b", "low"), ("a", "safe"), (None, "high")]:
        as_agent.submit(session=session, risk=risk)
    assert runs(client.get("/sessions")) == [("a", 2, 1), ("b", 1, 0)]


@pytest.mark.parametrize("reach", [1, 3, 100])
def test_paging_lists_each_run_once_however_they_interleave(client, as_agent, monkeypatch, reach):
    monkeypatch.setattr(sessions, "PAGE", 2)
    monkeypatch.setattr(sessions, "REACH", reach)
    as_agent.post(
        "/requests/batch", {"requests": [{"tool": "t", "session": name} for name in "abcaddddddebe"]}
    )
    seen, before = [], ""
    while before is not None:
        page = client.get("/sessions", {"before": before})
        seen, before = seen + [name for name, *_ in runs(page)], page.context["older"]
    assert seen == list("ebdac")


def test_a_run_is_found_by_part_of_its_name_or_by_any_correlation_id(client, as_agent):
    as_agent.submit(session="Nightly-42", correlation={"trace_id": "t-1", "step_id": "s-9"})
    as_agent.submit(session="100%")
    lone = as_agent.submit(correlation={"trace_id": "t-2"})

    for text in ("nightly", " t-1 ", "s-9"):
        assert runs(client.get("/sessions", {"q": text})) == [("Nightly-42", 1, 1)]
    assert runs(client.get("/sessions", {"q": "%"})) == [("100%", 1, 1)]
    assert [str(row.id) for row in client.get("/sessions?q=t-2").context["correlated"]] == [lone["id"]]
    assert "Nothing matches" in client.get("/sessions?q=t-3").text


def test_the_timeline_tells_what_happened_in_order(client, as_agent, as_reviewer):
    as_agent.submit(tool="get_order", risk="safe", session="run")
    refund = as_agent.submit(args={"order": "A1", "amount": 480}, session="run")
    as_reviewer.decide(refund, "edit", args={"order": "A1", "amount": 240}, comment="Half came back")
    as_agent.post(f"/requests/{refund['id']}/outcome", {"ok": False, "detail": "card expired"})
    as_reviewer.decide(as_agent.submit(question="Try again?", session="run"), "answer", answer="Yes")
    handoff = as_agent.submit(handoff={"blocker": "login", "instructions": "Sign in"}, session="run")
    as_reviewer.decide(handoff, "done", steps=[{"type": "click", "label": "Continue"}])
    as_agent.submit(tool="send_email", session="run")
    as_agent.submit(tool="elsewhere", session="other")

    words = " ".join(strip_tags(client.get("/session?name=run").text.split("<main")[1]).split())
    story = [
        *("get_order", "Went through by itself", f"Stopped: {refund['why']}", "Edited by reviewer"),
        *(
            "Changed: amount from 480 to 240 Comment: Half came back",
            "It failed: card expired",
            "Try again?",
            "Answer: Yes",
        ),
        *("Steps: click Continue", "send_email", "Waiting for a person"),
    ]
    assert re.search(".*".join(map(re.escape, story)), words), words
    assert "elsewhere" not in words


def test_the_timeline_masks_secrets_that_a_comment_or_an_outcome_repeats(client, as_agent, as_reviewer):
    name, secret = " <b>a/b?c&d\u202e", "hunter2-hunter2"
    request = as_agent.submit(args={"password": secret}, session=name)
    as_reviewer.decide(request, "approve", comment=f"<i>{secret}</i>")
    as_agent.post(f"/requests/{request['id']}/outcome", {"ok": True, "detail": f"used {secret}"})

    link = re.search(r'href="(/session\?[^"]+)"', client.get("/sessions").text)[1]
    page = client.get(link).text
    assert "It ran: used" in page
    assert not any(raw in page for raw in (secret, "<b>", "<i>", "\u202e"))


def test_a_long_run_is_paged_both_ways(client, as_agent, monkeypatch):
    monkeypatch.setattr(timeline, "PAGE", 2)
    as_agent.post("/requests/batch", {"requests": [{"tool": tool, "session": "run"} for tool in "abcde"]})

    def read(**place):
        context = client.get("/session", {"name": "run", **place}).context
        return "".join(step.request.tool for step in context["steps"]), context

    tools, first = read()
    assert (tools, first["earlier"]) == ("ab", None)
    assert read(after=first["later"])[0] == "cd"
    tools, last = read(before=first["end"])
    assert (tools, last["later"]) == ("de", None)
    assert read(before=last["earlier"])[0] == "bc"


def test_empty_pages_say_what_to_do(client):
    assert "Have your agent send" in client.get("/sessions").text
    unknown = client.get("/session?name=nope")
    assert (unknown.status_code, "Search for it" in unknown.text) == (404, True)
    assert client.get("/session").url == "/sessions"
