import pytest

from reviews.delivery import managing
from reviews.models import Notice
from tests.reviews.delivery.fakes import PagerDuty
from tests.reviews.delivery.helpers import HOSTILE, ask, ask_many, deliver, settle


@pytest.fixture
def pagerduty(connect):
    return connect(PagerDuty)


def test_one_incident_lasts_through_reminders_and_is_resolved(pagerduty, as_agent, as_reviewer, later):
    ask(as_agent, risk="low")
    request = ask(as_agent, risk="critical", args={"text": HOSTILE})
    later(1800)
    [incident] = pagerduty.open.values()
    assert (incident["payload"]["severity"], incident["links"][0]["href"]) == ("critical", request["url"])
    settle(as_reviewer, request)
    assert (pagerduty.actions, pagerduty.open) == (["trigger", "trigger", "resolve"], {})


def test_a_trigger_that_got_no_answer_is_resolved_and_never_repeated(pagerduty, as_agent, as_reviewer, later):
    pagerduty.script = [pagerduty.take_and_hang_up]
    settle(as_reviewer, ask(as_agent))
    managing.retry(Notice.objects.all())
    later(3600)
    assert (pagerduty.actions, pagerduty.open) == (["trigger", "resolve"], {})


def test_a_burst_is_one_more_incident_until_all_in_it_have_closed(pagerduty, as_agent, as_reviewer, later):
    *most, last = ask_many(as_agent, 8)
    deliver()
    later(5)
    assert len(pagerduty.open) == 6
    for request in most:
        settle(as_reviewer, request)
    assert len(pagerduty.open) == 1
    settle(as_reviewer, last)
    assert pagerduty.open == {}


def test_a_test_leaves_no_incident_open(pagerduty):
    managing.send_test(pagerduty.destination)
    deliver()
    assert (pagerduty.actions, pagerduty.open) == (["trigger", "resolve"], {})


def test_each_burst_pages_afresh_and_its_reminders_do_not(pagerduty, as_agent, as_reviewer, later):
    def digests():
        return {key for key in pagerduty.open if "digest" in key}

    bursts = []
    for _ in range(2):
        bursts.append(ask_many(as_agent, 12))
        deliver()
        later(5)
        later(100)
    first, second = sorted(digests())
    for _ in range(20):
        later(100)
    assert digests() == {first, second}

    for request in bursts[0]:
        settle(as_reviewer, request)
    assert digests() == {second}
    for request in bursts[1]:
        settle(as_reviewer, request)
    assert pagerduty.open == {}
