import json
from datetime import timedelta

import time_machine
from django.utils import timezone

from audit.models import Entry
from audit.trail import COMMAND_LINE
from reviews.models import Request
from reviews.policy import store
from reviews.triage.schema import Policy
from tests.reviews.web.desk_pages import HTMX, card, rows, words
from tests.support.pictures import picture


def test_the_list_is_most_urgent_first_and_folds_identical_calls_of_a_session(desk, as_agent):
    flag = as_agent.post("/flags", {"kind": "k", "target": "t", "title": "Look"}).json()["id"]
    twins = [as_agent.submit(session="s")["id"] for _ in range(2)]
    elsewhere = as_agent.submit(session="other")["id"]
    critical = as_agent.submit(risk="critical")["id"]
    assert rows(desk) == [[critical], twins, [elsewhere], [flag]]
    assert rows(desk, kind="flags") == [[flag]]
    assert rows(desk, risk="high", session="s", agent="agent") == [twins]


def test_the_list_is_paged(desk, as_agent):
    as_agent.post("/requests/batch", {"requests": [{"tool": "t"}] * 60})
    assert (len(rows(desk)), len(rows(desk, page=2))) == (50, 10)


def test_a_request_that_was_committed_after_the_list_was_read_counts_as_new(desk, as_agent, as_admin):
    kept, rejected, _ = (as_agent.submit() for _ in range(3))
    as_admin.decide(rejected, "reject")
    listed = {"ids": f"{kept['id']} {rejected['id']}", "total": 2, "since": timezone.now().isoformat()}
    changes = desk.post("/inbox/changes", listed).json()
    assert {name: changes[name] for name in ("closed", "new", "waiting")} == {
        "closed": {rejected["id"]: "rejected by admin"},
        "new": 1,
        "waiting": 2,
    }


def test_search_finds_arguments_but_cannot_probe_a_secret(desk, as_agent):
    request = as_agent.submit(args={"order": "W237", "password": "hunter22"}, summary="Use hunter22")
    assert (rows(desk, q="w237"), rows(desk, q="hunter")) == ([[request["id"]]], [])


def test_rejecting_a_row_rejects_the_twins_it_named_and_approving_takes_one(desk, as_agent):
    first, second, third, late = (as_agent.submit(session="s") for _ in range(4))
    desk.post(f"/requests/{first['id']}/decide", {"decision": "approve", "twins": second["id"]})
    desk.post(f"/requests/{second['id']}/decide", {"decision": "reject", "twins": third["id"]})
    statuses = [as_agent.read(request)["status"] for request in (first, second, third, late)]
    assert statuses == ["approved", "rejected", "rejected", "pending"]


def test_bulk_approval_leaves_out_what_the_list_cannot_show(desk, as_agent):
    plain, twin = as_agent.submit(session="s"), as_agent.submit(session="s")
    unfit = [
        {"risk": "critical"},
        {"args": {"token": "abcd"}},
        {"args": {"a": "x" * 200}},
        {"args": {"a": "\u202e"}},
    ]
    ids = [f"{plain['id']} {twin['id']}", *(as_agent.submit(**fields)["id"] for fields in unfit)]
    asked = words(desk.post("/inbox/bulk", {"decision": "approve", "ids": ids}).text)
    assert "Approve 1 request?" in asked and "4 left out" in asked
    assert not Request.objects.filter(proceed=True).exists()
    desk.post("/inbox/bulk", {"decision": "approve", "ids": ids, "confirmed": "yes"})
    approved = Request.objects.get(proceed=True)
    assert (str(approved.id), approved.decisions.get().bulk) == (plain["id"], True)


def test_a_long_command_shows_its_tail_and_says_what_is_folded(desk, as_agent):
    command = "echo hi; " * 1200 + "rm -rf /srv \u202e"
    markup = card(desk, as_agent.submit(args={"command": command}))
    assert "are folded away" in markup
    assert words(markup.split("</details>")[1]).lstrip().split("\n")[0].endswith("rm -rf /srv U+202E")
    assert words(markup).count("echo") >= 1198  # the folded part is there too


def test_the_tail_of_a_long_command_is_not_mistaken_for_a_comment(desk, as_agent):
    markup = card(desk, as_agent.submit(args={"command": "echo '" + "# " * 2000 + "'; rm -rf /srv"}))
    assert "rm -rf /srv" in words(markup) and 'class="comment"' not in markup


def test_a_form_asks_by_its_titles_but_an_edit_names_the_real_arguments(desk, as_agent):
    schema = {"properties": {"pct": {"type": "integer", "title": "Share"}}}
    assert ">Share</label>" in card(desk, as_agent.submit(question="How?", answer_schema=schema))
    action = as_agent.submit(args={"pct": 5}, args_schema=schema)
    assert ">pct</label>" in desk.get(f"/requests/{action['id']}/edit").text


def test_an_action_under_question_is_answered_with_a_go_ahead_or_a_hold(desk, as_agent):
    store.save(Policy.model_validate({"thresholds": {"high": "question"}}), by=COMMAND_LINE, note="Ask")
    go, hold = as_agent.submit(), as_agent.submit()
    assert "Answer and go ahead" in card(desk, go) and "Answer and hold" in card(desk, go)
    desk.post(f"/requests/{go['id']}/decide", {"decision": "answer_and_go", "answer": "Yes"})
    desk.post(f"/requests/{hold['id']}/decide", {"decision": "answer", "answer": "Later"})
    told = [(each["answer"], each["proceed"]) for each in map(as_agent.read, (go, hold))]
    assert told == [("Yes", True), ("Later", False)]


def test_what_went_through_can_be_judged_on_its_card(desk, as_agent):
    request = as_agent.submit(risk="low")
    assert f"/activity/{request['id']}/feedback" in card(desk, request)


def test_old_and_new_text_is_a_diff(desk, as_agent):
    markup = card(desk, as_agent.submit(args={"old_str": "same\nold", "new_str": "same\nnew"}))
    assert "<span>same</span><del>old</del><ins>new</ins>" in markup


def test_revealing_shows_secrets_and_is_audited(desk, as_agent):
    request = as_agent.submit(args={"password": "hunter22"}, reasons=["It is hunter22"])
    masked = desk.get(f"/requests/{request['id']}").text
    assert "hunter22" not in masked and "Secrets are masked" in masked
    assert "hunter22" not in desk.get(f"/requests/{request['id']}/edit").text
    assert "hunter22" in desk.post(f"/requests/{request['id']}/reveal", headers=HTMX).text
    assert Entry.objects.get(type="request.revealed").actor_name == "reviewer"


def test_the_card_tells_the_history_and_what_came_after(desk, as_agent, as_admin):
    as_admin.decide(as_agent.submit(session="s", summary="The one before"), "reject")
    request = as_agent.submit(session="s", args={"amount": 480})
    as_admin.decide(request, "edit", args={"amount": 48})
    as_agent.post(f"/requests/{request['id']}/claim", {"claim": "c"})
    as_agent.post(f"/requests/{request['id']}/outcome", {"ok": False, "detail": "Card declined"})
    markup = card(desk, request)
    for expected in (
        "1 rejected",
        "The one before",
        "by admin",
        "<del>480</del><ins>48</ins>",
        "Card declined",
    ):
        assert expected in markup


def test_a_mistake_in_an_edit_stands_beside_its_field_with_what_was_typed(desk, as_agent):
    schema = {"properties": {"amount": {"$ref": "#/$defs/small"}}, "$defs": {"small": {"maximum": 500}}}
    request = as_agent.submit(args={"note": "a", "amount": 480}, args_schema=schema)
    for amount, complaint in (("1,5", "Give a number"), ("501", "at most 500")):
        form = {"fields-shown": "yes", "field-0": "my note", "field-1": amount, "go": "check"}
        answer = desk.post(f"/requests/{request['id']}/edit", form, headers=HTMX)
        assert answer.status_code == 422
        assert complaint in answer.text.split('id="field-1-notes"')[1][:200]
        assert "my note</textarea>" in answer.text and f'value="{amount}"' in answer.text


def test_broken_json_in_an_edit_is_kept(desk, as_agent):
    form = {"stage": "json", "args": '{"amount": 4,', "go": "fields"}
    answer = words(desk.post(f"/requests/{as_agent.submit()['id']}/edit", form, headers=HTMX).text)
    assert '{"amount": 4,' in answer and "line 1" in answer


def test_a_screenshot_is_served_only_to_people(desk, as_agent):
    request = as_agent.submit(handoff={"blocker": "other", "instructions": "Look", "screenshot": picture()})
    served = desk.get(f"/requests/{request['id']}/screenshot")
    assert (served["Content-Type"], served["X-Content-Type-Options"]) == ("image/png", "nosniff")
    desk.logout()
    assert desk.get(f"/requests/{request['id']}/screenshot").status_code == 302


def test_looking_and_counting_change_nothing(desk, as_agent, as_viewer):
    flag = as_agent.post("/flags", {"kind": "k", "target": "t", "title": "Look"}).json()
    before = json.dumps([as_agent.read(flag), Entry.objects.count()])
    desk.get("/"), card(desk, flag), as_viewer.get("/needs-you")
    assert json.dumps([as_agent.read(flag), Entry.objects.count()]) == before


def test_a_card_says_that_nobody_waits_only_once_a_waiting_agent_would_have_been_noted(desk, as_agent):
    address = as_agent.submit()["url"]
    assert "Agent is" not in desk.get(address).text
    with time_machine.travel(timezone.now() + timedelta(seconds=6)):
        assert "Agent is not waiting right now" in desk.get(address).text
