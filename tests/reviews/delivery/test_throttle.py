import re

from tests.reviews.delivery.fakes import Receiver, Slack
from tests.reviews.delivery.helpers import ask, ask_many, clear_flag, deliver, raise_flag, settle


def counted(slack):
    """How many requests each message stands for."""
    found = [re.search(r"(\d+) more", message["text"]) for message in slack.messages]
    return [int(count[1]) if count else 1 for count in found]


def test_a_flag_is_told_once_a_window_and_at_once_when_it_gets_worse(hook, as_agent, later):
    for _ in range(3):
        raise_flag(as_agent)
    later(1000)
    assert hook.types == ["opened"]

    raise_flag(as_agent, severity="critical")
    assert hook.events[-1]["data"]["flag"]["severity"] == "critical"
    later(1799)
    assert hook.types == ["opened", "reminder"]
    later(1)
    assert hook.types == ["opened", "reminder", "reminder"]


def test_clearing_a_flag_resets_its_window(hook, as_agent):
    raise_flag(as_agent)
    clear_flag(as_agent)
    raise_flag(as_agent)
    assert hook.types == ["opened", "closed", "opened"]


def test_a_dismissed_flag_keeps_quiet_until_it_is_cleared(hook, as_agent, as_reviewer, later):
    settle(as_reviewer, raise_flag(as_agent), "done")
    raise_flag(as_agent)
    later(60)
    assert hook.types == ["opened", "closed"]
    clear_flag(as_agent)
    raise_flag(as_agent)
    assert hook.types == ["opened", "closed", "opened"]


def test_a_failed_send_does_not_start_a_flags_window(slack, as_agent):
    slack.script = [(400, "no")]
    for _ in range(3):
        raise_flag(as_agent)
    assert (len(slack.calls), len(slack.messages)) == (2, 1)


def test_two_agents_raising_one_flag_share_its_window(hook, as_agent, as_other_agent):
    raise_flag(as_agent)
    raise_flag(as_other_agent)
    assert hook.types == ["opened"]
    clear_flag(as_agent)
    assert (sorted(hook.types), {event["data"]["agent"] for event in hook.events}) == (
        ["closed", "opened", "opened"],
        {"agent", "other"},
    )


def test_window_zero_tells_every_raise_and_action_and_never_reminds(connect, as_agent, later):
    hook = connect(Receiver, window=0)
    for _ in range(3):
        as_agent.post("/flags", {"kind": "stalled", "target": "pr-7", "title": "Stuck"})
        as_agent.submit(risk="low")
    ask(as_agent, timeout=100_000)
    later(50_000)
    assert sorted(hook.types) == ["notified"] * 3 + ["opened"] * 2 + ["reminder"] * 2


def test_the_rest_of_a_window_of_notify_actions_is_one_digest(hook, as_agent, later):
    ask(as_agent, risk="low")
    rest = [ask(as_agent, risk="low")["id"] for _ in range(3)]
    ask(as_agent, risk="low", tool="another")
    later(1799)
    assert hook.types == ["notified", "notified"]

    later(1)
    assert hook.events[-1]["data"] == {"count": 3, "requests": rest}
    ask(as_agent, risk="low")
    later(5000)
    assert hook.types == ["notified", "notified", "digest", "notified"]


def test_what_waits_is_never_held_and_is_recalled_each_window(connect, as_agent, as_reviewer, later):
    hook = connect(Receiver, window=60)
    requests = ask_many(as_agent, 8)
    deliver()
    for request in requests[1:]:
        settle(as_reviewer, request)
    later(60)
    later(60)
    settle(as_reviewer, requests[0])
    later(60)
    assert hook.types == ["opened"] * 8 + ["closed"] * 7 + ["reminder"] * 2 + ["closed"]


def test_200_reviews_in_a_minute_make_seven_messages_that_count_them_all(slack, as_agent, later):
    for _ in range(50):
        ask_many(as_agent, 4)
        later(1.2)
    for _ in range(20):
        later(10)
    assert len(slack.messages) == 7
    assert sum(counted(slack)) == 200

    for _ in range(180):
        later(10)
    assert len(slack.messages) <= 14
    assert sum(counted(slack)) == 400


def test_a_digest_leaves_out_what_is_settled_and_critical_skips_it(slack, as_agent, as_reviewer, later):
    requests = ask_many(as_agent, 9)
    ask(as_agent, risk="critical", summary="Drop the table")
    ask(as_agent, risk="critical", summary="And the other")
    assert "And the other" in slack.messages[-1]["text"]
    settle(as_reviewer, requests[-1])
    later(5)
    assert counted(slack) == [1] * 7 + [3]


def test_a_digest_of_nothing_is_not_sent_and_calm_ends_the_burst(slack, as_agent, as_reviewer, later):
    requests = ask_many(as_agent, 6)
    deliver()
    settle(as_reviewer, requests[-1])
    later(60)
    ask(as_agent)
    assert counted(slack) == [1] * 6


def test_a_digest_that_is_being_retried_takes_in_newcomers(connect, as_agent, later):
    slack = connect(Slack, window=0)
    ask_many(as_agent, 8)
    deliver()
    slack.script = [(500, "")] * 3
    later(5)
    ask(as_agent)
    for _ in range(4):
        later(16)
    assert counted(slack) == [1] * 5 + [4]
