from reviews.models import Alert
from tests.reviews.delivery.fakes import Ntfy
from tests.reviews.delivery.helpers import HOSTILE, add, ask


def test_priority_follows_the_risk_and_a_tap_opens_the_card(connect, as_agent):
    ntfy = connect(Ntfy)
    risks = ("low", "medium", "high", "critical")
    requests = [ask(as_agent, risk=risk, tool=risk) for risk in risks]
    assert [push["priority"] for push in ntfy.messages] == [2, 3, 4, 5]
    assert [push["click"] for push in ntfy.messages] == [request["url"] for request in requests]


def test_no_text_pushes_a_message_past_the_limits(connect, as_agent):
    ntfy = connect(Ntfy)
    for text in (HOSTILE, "😀" * 2000, '"' * 2000):
        ask(as_agent, question=text[:2000], summary=text[:200])
    assert len(ntfy.messages) == 3


def test_a_topic_in_the_servers_address_is_not_taken_for_success(as_agent):
    with Ntfy() as ntfy:
        add("phone", "ntfy", **ntfy.settings | {"url": f"{ntfy.url}/alerts"})
        ask(as_agent)
    assert "Leave the topic out" in Alert.objects.get().text
