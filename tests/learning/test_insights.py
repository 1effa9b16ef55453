from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from audit.trail import COMMAND_LINE
from learning.insights.figures import percentage
from reviews import workflow
from reviews.access import Principal
from reviews.policy import store
from reviews.templatetags.ui import span, when
from reviews.triage.schema import Learned, Policy
from reviews.workflow import Choice, closing
from tests.support.cast import set_policy, shell


@pytest.fixture
def insights(client, viewer):
    def get(days=7):
        client.force_login(viewer)
        return client.get(f"/insights?days={days}")

    return get


def test_the_median_of_an_even_number_of_waits_lies_between_the_middle_two(insights, bring, reviewer):
    with time_machine.travel(timezone.now() - timedelta(days=1), tick=False) as clock:
        for minutes in (1, 1, 1, 1, 59, 59, 59, 119):
            [request] = bring(1, timeout=86400)
            clock.shift(minutes * 60)
            workflow.decide(request.id, Choice(decision="approve"), by=Principal.of(reviewer))
    page = insights().text
    assert "<dd>30 min</dd>" in page
    assert "9 in 10 within 1 h 59 min" in page


@pytest.mark.parametrize("days", [1, 7, 30])
def test_a_period_runs_back_from_now(insights, bring, days):
    now = timezone.now().replace(hour=6, minute=30)
    for margin in (1, -1):
        with time_machine.travel(now - timedelta(days=days, minutes=margin), tick=False):
            bring(1)
    with time_machine.travel(now, tick=False):
        chart = insights(days).context["figures"].patterns
    assert chart.total == chart.columns[0].total == 1


def test_a_rate_is_rounded_once(insights, bring):
    bring(53, "approve")
    bring(1, "reject")
    assert 'data-label="Approved">98.1%' in insights().text


@pytest.mark.parametrize(
    ("part", "whole", "words"),
    [(1, 16, "6.3%"), (9999, 10000, ">99.9%"), (1, 10000, "<0.1%"), (3, 3, "100%"), (0, 3, "0%")],
)
def test_only_all_is_100_percent_and_only_none_is_0(part, whole, words):
    assert percentage(part, whole) == words


@pytest.mark.parametrize(("verb", "choice"), [("reject", {}), ("edit", {"args": {"amount": 0}})])
def test_a_suspended_rule_shows_its_failed_spot_check(insights, bring, verb, choice):
    rule = Learned(id="7", agent="agent", tool="refund", was="review", then="notify")
    store.save(Policy(learned=[rule], learner={"spot_check": 1}), by=COMMAND_LINE)
    bring(2, "approve")
    bring(1, verb, choice=choice)
    page = insights().text
    assert "Learned rule for refund by agent (suspended)" in page
    assert 'data-label="Spot checks">3<' in page
    assert 'data-label="Failed checks">1<' in page


def test_what_was_left_to_a_coding_agent_is_named_so(insights, as_agent):
    set_policy('[inspection]\nrate = ["agent"]\nown_checks = ["agent"]')
    assert as_agent.submit(**shell("shopctl sync", client="claude"))["left_to_agent"]
    assert [name for name, _ in insights().context["savings"]] == ["The own checks of coding agents"]


@pytest.mark.parametrize(
    ("seconds", "words"),
    [
        (0, "0 s"),
        (59.6, "1 min"),
        (90, "1 min 30 s"),
        (7140, "1 h 59 min"),
        (7199, "2 h"),
        (169200, "1 d 23 h"),
    ],
)
def test_a_length_of_time_keeps_its_second_unit(seconds, words):
    assert span(seconds) == words


@pytest.mark.parametrize(
    ("ahead", "words"),
    [
        (7199, "in 1 h 59 min"),
        (659, "in 10 min"),
        (-7140, "2 h ago"),
        (-86000, "1 d ago"),
        (-119, "1 min ago"),
    ],
)
def test_a_time_near_the_next_hour_does_not_read_an_hour_short(ahead, words):
    with time_machine.travel(timezone.now(), tick=False):
        assert f">{words}<" in when(timezone.now() + timedelta(seconds=ahead))


def test_make_a_rule_offers_only_a_call_that_somebody_approved(bring, client, admin, as_agent):
    def twice(amount, *how, **more):
        return bring(2, *how, args={"amount": amount}, **more)

    with time_machine.travel(timezone.now() - timedelta(hours=1)):
        expired = twice(1, timeout=60)
    closing.expire_overdue()
    assert as_agent.read({"id": expired[0].id})["status"] == "expired"
    for request in twice(2):
        as_agent.post(f"/requests/{request.id}/withdraw")
    twice(3)
    twice(4, "reject")
    twice(5, "edit", choice={"args": {"amount": 0}})
    twice(6, "done")
    client.force_login(admin)
    link = "/insights/rule?agent=agent"
    assert "Make a rule" not in client.get("/insights").text
    assert "None of those calls is left" in client.get(link, follow=True).text

    [approved] = bring(1, "approve")
    assert "Make a rule" in client.get("/insights").text
    assert client.get(link).url == f"/requests/{approved.id}/rule?always=allow"
