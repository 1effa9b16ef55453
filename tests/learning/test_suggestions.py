import json
from datetime import timedelta
from io import StringIO

import pytest
import time_machine
from django.core.management import call_command
from django.utils import timezone

from audit.trail import COMMAND_LINE, Actor
from hitl_site.celery import app
from learning import accepting, tasks
from learning.models import Progress, Suggestion
from learning.running import learn
from reviews import workflow
from reviews.access import Principal
from reviews.models import Alert
from reviews.policy import store
from reviews.workflow.agents import add_agent
from tests.support.cast import Caller


def set_policy(**changes):
    store.save(store.current().policy.changed(**changes), by=COMMAND_LINE)


def listed(as_admin, status=""):
    return as_admin.get("/suggestions", status=status).json()["items"]


def statuses(as_admin):
    return [each["status"] for each in listed(as_admin)]


def act(caller, suggestion, verb):
    return caller.post(f"/suggestions/{suggestion['id']}/{verb}")


def learned(as_admin):
    learn()
    return listed(as_admin, "open")


@pytest.fixture
def level(bring, as_admin):
    """An open suggestion to take high risk from review to question."""
    bring(10, "approve", risk="high")
    [suggestion] = learned(as_admin)
    return suggestion


@pytest.fixture
def rule(bring, as_admin):
    """An open suggestion to let refunds through, under a bar that 11 approvals reach."""
    set_policy(learner={"relax_above": 0.8, "spot_check": 0})
    bring(11, "approve")
    [suggestion] = learned(as_admin)
    return suggestion


def test_52_approvals_become_a_rule_that_changes_nothing_until_accepted(bring, as_admin, as_agent):
    set_policy(learner={"spot_check": 0})
    bring(52, "approve")
    printed = StringIO()
    call_command("learn", stdout=printed)
    assert "1 new" in printed.getvalue()
    [suggestion] = listed(as_admin)
    when = [{"arg": "amount", "op": ">=", "value": 1}, {"arg": "amount", "op": "<=", "value": 50}]
    assert suggestion["scope"] == {"risk": None, "agent": "agent", "tool": "refund", "when": when}
    assert (suggestion["type"], suggestion["from"], suggestion["to"]) == ("policy", "review", "notify")
    assert suggestion["evidence"]["untouched"] == 52

    def pattern(amount):
        return as_agent.submit(risk=None, args={"amount": amount})["pattern"]

    assert pattern(20) == "review"
    assert act(as_admin, suggestion, "accept").json()["status"] == "accepted"
    assert (pattern(20), pattern(51)) == ("notify", "review")
    assert learned(as_admin) == []
    assert act(as_admin, suggestion, "undo").json()["status"] == "undone"
    assert pattern(20) == "review"
    assert learned(as_admin) == []


def test_beat_runs_the_learner_whenever_there_is_news(bring, as_admin, django_assert_max_num_queries):
    app.loader.import_default_modules()
    scheduled = app.tasks[app.conf.beat_schedule["learn"]["task"]]
    bring(9, "approve", risk="high")
    scheduled()
    with django_assert_max_num_queries(5):
        scheduled()
    bring(1, "approve", risk="high")
    scheduled()
    assert statuses(as_admin) == ["open"]


def test_a_scheduled_run_that_admins_keep_overtaking_leaves_it_to_the_next(bring, as_admin, monkeypatch):
    def save_meanwhile(now):
        set_policy(timeout=store.current().policy.timeout + 1)
        return []

    bring(10, "approve", risk="high")
    with monkeypatch.context() as patched:
        patched.setattr("learning.evidence.repairs", save_meanwhile)
        tasks.learn()
    assert statuses(as_admin) == []
    tasks.learn()
    assert statuses(as_admin) == ["open"]


def test_only_peoples_verdicts_are_evidence(bring, agent, reviewer):
    set_policy(thresholds={"medium": "question"})
    bring(2, "approve")
    bring(1, "approve", bulk=True)
    bring(1, "edit", choice={"args": {"amount": 1}})
    bring(1, "reject")
    bring(1, "done")
    bring(1, risk="low")
    for proceed in (True, False):
        bring(1, "answer", risk="medium", choice={"answer": "so", "proceed": proceed})
    bring(1, "answer", question="Which?", choice={"answer": "that"})
    workflow.withdraw(bring(1)[0].id, by=Principal.of(agent))
    bring(1, timeout=1)
    with time_machine.travel(timezone.now() + timedelta(seconds=5)):
        workflow.expire_overdue()
        learn()
    assert list(Progress.objects.values_list("approvals", "failures")) == [(3, 3)]


def test_the_latest_feedback_stands(bring, reviewer, as_admin):
    requests = bring(10, risk="low")
    for request in requests:
        workflow.give_feedback(request.id, "needed_review", by=Principal.of(reviewer))
    assert {(each["scope"]["tool"], each["to"]) for each in learned(as_admin)} == {
        ("refund", "review"),
        (None, "question"),
    }
    for request in requests:
        workflow.give_feedback(request.id, "fine", by=Principal.of(reviewer))
    assert learned(as_admin) == []


def test_repeated_runs_refresh_a_suggestion_and_make_no_other(level, bring, as_admin):
    bring(1, "approve", risk="high")
    learn()
    learn()
    assert [(each["id"], each["evidence"]["samples"]) for each in listed(as_admin)] == [(level["id"], 11)]


def test_a_dismissed_suggestion_returns_only_on_new_evidence(level, bring, as_admin):
    assert act(as_admin, level, "dismiss").json()["status"] == "dismissed"
    bring(9, "approve", risk="high")
    assert learned(as_admin) == []
    bring(1, "approve", risk="high")
    assert len(learned(as_admin)) == 1


def test_a_level_overtaken_by_the_policy_is_stale_at_once(level, as_admin):
    set_policy(thresholds={"high": "block"})
    assert statuses(as_admin) == ["stale"]
    assert act(as_admin, level, "accept").status_code == 409
    assert store.current().policy.thresholds["high"] == "block"


@pytest.mark.parametrize("overtaken_by", ["a rule", "a rejection"])
def test_accepting_weighs_the_evidence_again(rule, bring, as_admin, overtaken_by):
    if overtaken_by == "a rule":
        set_policy(rules=[{"tool": "refund", "then": "question"}])
    else:
        bring(1, "reject", args={"amount": 5})
    assert act(as_admin, rule, "accept").json()["code"] == "conflict"
    assert statuses(as_admin) == ["stale"]
    assert store.current().policy.learned == ()


def test_a_rejected_spot_check_suspends_the_suggestion_and_undo_clears_the_alert(
    rule, bring, as_admin, as_agent
):
    act(as_admin, rule, "accept")
    set_policy(learner={"spot_check": 1})
    bring(1, "reject", args={"amount": 5})
    assert statuses(as_admin) == ["suspended"]
    assert as_agent.get("/artifacts").json()["items"] == []
    assert act(as_admin, rule, "accept").status_code == 409
    assert Alert.objects.exists()
    assert act(as_admin, rule, "undo").json()["status"] == "undone"
    assert not Alert.objects.exists()


@pytest.mark.parametrize("suspended", [False, True])
def test_a_restore_keeps_a_past_suspension_and_credits_whoever_accepted(
    rule, bring, as_admin, admin, client, suspended
):
    before = store.current().number
    accepted = act(as_admin, rule, "accept").json()
    if suspended:
        store.suspend(rule["id"], because="it was rejected")
    accepting.undo(rule["id"], by=Actor("person", "grace"))
    client.force_login(admin)
    for version in (before, before + 1):
        seen = client.get(f"/policy/versions/{version}").context["proposal"].digest
        client.post("/policy/change", {"action": "restore", "target": version, "seen": seen})

    [back] = listed(as_admin)
    assert back["status"] == ("suspended" if suspended else "accepted")
    assert back["settled_by"] == accepted["settled_by"] == "admin"
    assert "by grace" not in client.get("/suggestions?show=accepted").text
    assert bring(1, args={"amount": 5})[0].status == ("pending" if suspended else "auto_approved")


def test_a_suspended_rule_does_not_fall_back_on_a_learned_level(bring, reviewer, as_admin, as_agent):
    set_policy(thresholds={"high": "question"}, learner={"relax_above": 0.8, "spot_check": 0})
    for tools in (["refund"], ["a", "b", "c"]):
        for tool in tools:
            yes = {"answer": "Yes", "proceed": True}
            bring(12 // len(tools), "answer", choice=yes, tool=tool, args={}, risk="high")
        [suggestion] = learned(as_admin)
        act(as_admin, suggestion, "accept")

    [through] = bring(1, args={}, risk="high")
    assert through.why == "learned rule for refund by agent"
    workflow.give_feedback(through.id, "needed_review", by=Principal.of(reviewer))

    assert statuses(as_admin) == ["suspended", "suspended"]
    assert as_agent.submit(tool="refund", risk="high")["pattern"] == "question"


def test_an_accepted_suggestion_follows_the_policy_through_import_and_restore(level, as_admin):
    act(as_admin, level, "accept")
    accepted = store.current().policy
    store.save(store.version(0), by=COMMAND_LINE)
    assert statuses(as_admin) == ["stale"]
    store.save(accepted, by=COMMAND_LINE)
    assert statuses(as_admin) == ["accepted"]


def test_auto_apply_tighten_applies_only_what_is_stricter(bring, reviewer, as_admin):
    set_policy(learner={"auto_apply": "tighten"})
    bring(10, "approve", risk="high")
    for request in bring(10, risk="low", tool="email"):
        workflow.give_feedback(request.id, "needed_review", by=Principal.of(reviewer))
    assert learn().applied == 1
    assert [each["scope"]["tool"] for each in listed(as_admin, "accepted")] == ["email"]
    assert [each["scope"]["risk"] for each in listed(as_admin, "open")] == ["high"]


def test_auto_apply_all_loosens_only_on_evidence_that_spans_three_days(level, bring):
    set_policy(learner={"auto_apply": "all"})
    with time_machine.travel(timezone.now() + timedelta(days=3, minutes=1)):
        assert learn().applied == 0
        bring(1, "approve", risk="high")
        assert learn().applied == 1
    assert store.current().policy.thresholds["high"] == "question"


def test_accepting_twice_is_one_artifact_that_only_the_agent_concerned_reads(rule, as_admin, as_agent):
    assert [act(as_admin, rule, "accept").status_code for _ in range(2)] == [200, 200]
    [entry] = as_admin.get("/audit", type="learning.artifact").json()["items"]
    assert (entry["actor"]["name"], entry["data"]["id"]) == ("admin", rule["id"])
    assert entry["data"]["scope"]["when"][0] == {"arg": "amount", "op": ">="}
    [artifact] = as_agent.get("/artifacts", type="policy").json()["items"]
    assert (artifact["scope"], "evidence" in artifact) == (rule["scope"], False)
    assert Caller(add_agent("other", by=COMMAND_LINE)).get("/artifacts").json()["items"] == []


@pytest.mark.parametrize("learns_first", [False, True])
def test_an_offer_of_the_first_release_is_accepted_with_todays_guards(rule, as_admin, bring, learns_first):
    stored = Suggestion.objects.get()
    released = {name: stored.scope[name] for name in ("agent", "tool", "risk", "when")}
    Suggestion.objects.update(scope_json=json.dumps(released))
    if learns_first:
        learn()
    assert act(as_admin, rule, "accept").status_code == 200
    extras = ({}, {"quantity": 100000})
    assert [bring(1, args={"amount": 5} | extra)[0].proceed for extra in extras] == [True, False]


def test_secrets_reach_no_rule_no_reason_and_no_audit_entry(bring, as_admin):
    set_policy(learner={"relax_above": 0.8})
    args = {"pin": 987123, "api_key": "k-hunter2", "note": "open-sesame", "env": "dev"}
    bring(11, "approve", args=args, context={"password": "open-sesame"})
    [suggestion] = learned(as_admin)
    assert suggestion["scope"]["when"] == [{"arg": "env", "op": "in", "value": ["dev"]}]
    act(as_admin, suggestion, "accept")
    shown = as_admin.get("/suggestions").content + as_admin.get("/audit", limit=500).content
    assert not any(secret in shown for secret in (b"hunter2", b"open-sesame", b"masked:"))


def test_only_admins_see_and_settle_suggestions(level, as_reviewer, as_agent, as_admin):
    for caller in (as_reviewer, as_agent):
        assert caller.get("/suggestions").status_code == 403
        assert {act(caller, level, verb).status_code for verb in ("accept", "dismiss", "undo")} == {403}
    assert act(as_admin, {"id": "nonsense"}, "accept").status_code == 404
    assert act(as_admin, level, "undo").status_code == 409
    assert as_admin.get("/suggestions", status="nonsense").status_code == 422


def hand_off(bring, *steps):
    element = {"site": "shop.example", "name": "Pay", "selector": "#pay"}
    handoff = {"blocker": "other", "instructions": "Press Pay", "ui_ref": element}
    bring(1, "done", handoff=handoff, choice={"steps": list(steps)})


def click(selector, **more):
    return {"type": "click", "selector": selector, **more}


def test_two_handoffs_that_name_one_selector_suggest_it_and_agents_read_it(bring, as_admin, as_agent):
    for selector in ("#pay", "#pay", "#other", "#pay-now"):
        hand_off(bring, click(selector))
    assert learned(as_admin) == []
    hand_off(bring, click("#cookies"), click("#pay-now", label="pay"))
    [suggestion] = learned(as_admin)
    assert (suggestion["type"], suggestion["from"], suggestion["to"]) == ("ui_ref_update", "#pay", "#pay-now")

    def selectors(site="shop.example"):
        items = as_agent.get("/artifacts", type="ui_ref_update", site=site).json()["items"]
        return [each["ui_ref"]["selector"] for each in items]

    assert selectors() == []
    act(as_admin, suggestion, "accept")
    assert (selectors(), selectors("elsewhere.example")) == (["#pay-now"], [])
    for selector, suggested in (("#pay-now", 0), ("#checkout", 1)):
        hand_off(bring, click(selector))
        hand_off(bring, click(selector))
        assert len(learned(as_admin)) == suggested
    act(as_admin, listed(as_admin, "open")[0], "accept")
    assert selectors() == ["#checkout"]


TAP = {"type": "click", "x": 5, "y": 5}


@pytest.mark.parametrize(
    ("blocker", "choice", "outcome", "taught"),
    [
        ("login", {"steps": [TAP], "replay": True}, {"selector": 'input[name="password"]'}, True),
        ("login", {"steps": [TAP], "replay": True}, {"selector": "#pay"}, False),
        ("login", {"steps": [TAP], "replay": True}, {"selector": "#new", "ok": False}, False),
        ("login", {"steps": [TAP], "replay": True}, {"selector": f"[x='ghp_{'a1B2' * 9}']"}, False),
        ("login", {"steps": [TAP]}, {"selector": "#new"}, False),
        ("login", {"replay": True}, {"selector": "#new"}, False),
        ("login", {"steps": [click("#new")]}, {"ok": False}, False),
        ("captcha", {"steps": [TAP], "replay": True}, {"selector": "#new"}, False),
        ("captcha", {"steps": [click("#new")]}, {}, False),
    ],
)
def test_an_agents_selector_counts_only_for_a_persons_click_that_worked_and_never_for_a_captcha(
    bring, as_admin, as_agent, blocker, choice, outcome, taught
):
    element = {"site": "shop.example", "name": "Pay", "selector": "#pay"}
    requests = bring(
        2, "done", handoff={"blocker": blocker, "instructions": "Go", "ui_ref": element}, choice=choice
    )
    if taught:
        tasks.learn()  # a run between the person's action and the agent's report
    for request in requests:
        assert as_agent.post(f"/requests/{request.id}/outcome", {"ok": True} | outcome).status_code == 200
    tasks.learn() if taught else learn()
    found = [(each["to"], "The agent worked out" in each["reason"]) for each in listed(as_admin, "open")]
    assert found == ([(outcome["selector"], True)] if taught else [])


def test_only_a_handoffs_outcome_takes_a_selector(bring, as_agent):
    [request] = bring(1, "approve", risk="high")
    refused = as_agent.post(f"/requests/{request.id}/outcome", {"ok": True, "selector": "#pay"})
    assert (refused.status_code, refused.json()["errors"][0]["field"]) == (422, "selector")
