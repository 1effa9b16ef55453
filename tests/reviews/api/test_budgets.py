from datetime import timedelta
from decimal import Decimal
from uuid import uuid4

import pytest
import time_machine
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from audit.trail import COMMAND_LINE
from reviews.models import Request
from reviews.policy import budgets, impact, store
from reviews.workflow import limits
from reviews.workflow.agents import add_agent
from tests.support.cast import Caller, set_policy


def budget(limits):
    set_policy(f'[[rules]]\nname = "small"\ntool = "refund"\nthen = "auto"\nbudget = {{ {limits} }}')


def go(caller, *amounts, **fields):
    return [caller.submit(args={"amount": amount}, **fields)["proceed"] for amount in amounts]


def test_a_sum_is_exact_and_what_waits_uses_none_of_it(as_agent):
    budget('sum = "amount", up_to = 0.6, per = "day"')
    assert go(as_agent, 0.1, 0.2, 0.4, 0.3, 0.01, 0) == [True, True, False, True, False, True]
    [rule] = store.current().policy.rules
    assert budgets.used_so_far(rule.name, rule.budget) == [("agent", None, 4, Decimal("0.6"))]


@pytest.mark.parametrize("amount", [-5000, "5", None, True, [5]])
def test_a_negative_number_or_none_waits(as_agent, amount):
    budget('sum = "amount", up_to = 500, per = "day"')
    assert "negative or no number" in as_agent.submit(args={"amount": amount})["why"]


def test_a_call_that_would_pass_it_names_it_and_gets_no_grant(as_agent):
    budget('calls = 1, per = "hour"')
    go(as_agent, 1)
    over = as_agent.submit(session="run")
    assert (over["pattern"], over["grant_offer"]) == ("review", None)
    assert over["why"] == 'it would pass the budget of rule "small" (1 call an hour for each agent)'


@pytest.mark.parametrize("amount", [50, -1])
def test_what_passes_it_is_for_those_who_decide_the_rest(as_agent, amount):
    set_policy(
        '[[rules]]\ntool = "refund"\nthen = "auto"\nbudget = { sum = "amount", up_to = 60, per = "day" }\n'
        '[[rules]]\ntool = "mail"\nthen = "review"\ngroup = "support"\n'
        '[[rules]]\ntool = "refund"\nthen = "review"\ngroup = "finance"\napprovals = 2'
    )
    assert go(as_agent, 50) == [True]
    over = Request.objects.get(id=as_agent.submit(args={"amount": amount})["id"])
    assert (over.status, over.group, over.approvals_needed) == ("pending", "finance", 2)


def test_it_rolls_and_is_each_agents_own(as_agent):
    budget('calls = 2, per = "hour"')
    start = timezone.now()
    for minutes, expected in [
        (0, [True]),
        (40, [True, False]),
        (61, [True, False]),
        (30, [False]),
        (200, [True, True]),
    ]:
        with time_machine.travel(start + timedelta(minutes=minutes)):
            assert go(as_agent, *[1] * len(expected)) == expected
    assert go(Caller(add_agent("other", by=COMMAND_LINE)), 1) == [True]


@pytest.mark.parametrize("per", ["day", "session"])
def test_a_renamed_rule_keeps_its_count(as_agent, per):
    def rules(*names_and_tools, calls=2):
        limit = f'then = "auto"\nbudget = {{ calls = {calls}, per = "{per}" }}\n'
        set_policy("".join(f'[[rules]]\nname = "{n}"\ntool = "{t}"\n{limit}' for n, t in names_and_tools))

    rules(("a", "refund"))
    assert go(as_agent, 1, 1, session="run") == [True, True]
    rules(("b", "refund"), calls=3)
    assert go(as_agent, 1, 1, session="run") == [True, False]
    rules(("b", "credit"), ("c", "refund"), calls=3)  # as when a nameless rule is put above another
    assert go(as_agent, 1, tool="credit", session="run") + go(as_agent, 1, session="run") == [True, False]
    rules(("c", "credit"), ("b", "refund"), calls=3)
    assert go(as_agent, 1, session="run") == [False]
    assert go(as_agent, 1, 1, 1, tool="credit", session="run") == [True, True, False]


def test_the_30_day_effect_counts_past_calls_against_it(as_agent):
    with time_machine.travel(timezone.now() - timedelta(hours=25)):
        go(as_agent, 60)
    go(as_agent, 60, 50, 40, -1)
    before = store.current().policy
    budget('sum = "amount", up_to = 100, per = "day"')
    tight = store.current().policy
    assert impact.impact_of(tight, instead_of=before).fewer_reviews == 3
    budget('sum = "amount", up_to = 150, per = "day"')
    [example] = impact.impact_of(tight).examples
    assert example[1:4] == ("Refund: amount 50", "auto", "review")


def test_a_post_that_is_refused_gives_it_back(as_agent, monkeypatch):
    budget('calls = 1, per = "day"')
    monkeypatch.setattr(limits, "MOST_OPEN", 0)
    assert as_agent.post("/requests/batch", {"requests": [{"tool": "refund"}] * 2}).status_code == 429
    assert go(as_agent, 1) == [True]


def test_a_repeated_key_uses_it_once(as_agent):
    budget('calls = 2, per = "day"')
    assert go(as_agent, 1, 1, 1, key="same") + go(as_agent, 1, 1) == [True, True, True, True, False]


@settings(derandomize=True, max_examples=25, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.integers(-2000, 6000).map(lambda cents: cents / 100), max_size=12))
def test_a_session_never_gets_more_than_its_budget_nor_less(as_agent, amounts):
    budget('calls = 5, sum = "amount", up_to = 100, per = "session"')
    calls = [
        {"tool": "refund", "args": {"amount": amount}, "session": session}
        for session in [str(uuid4())]
        for amount in amounts
    ]
    through = []
    for amount, made in zip(
        amounts, as_agent.post("/requests/batch", {"requests": calls}).json()["requests"], strict=True
    ):
        fits = amount >= 0 and len(through) < 5 and sum(through) + Decimal(str(amount)) <= 100
        assert made["proceed"] == fits
        through += [Decimal(str(amount))] * fits
