import json

import pytest
from django.contrib.auth.models import Group

from audit.trail import COMMAND_LINE
from reviews.models import SlackMember
from reviews.workflow.agents import set_team
from tests.reviews.delivery import fakes
from tests.reviews.delivery.helpers import ask, ask_many, deliver, raise_flag, settle
from tests.reviews.delivery.test_slack import press


@pytest.fixture
def join(agent):
    team = Group.objects.create(name="hr")
    return lambda: set_team(agent, team, by=COMMAND_LINE)


@pytest.mark.parametrize(
    ("filters", "hears"),
    [
        ({}, False),
        ({"agents": "*, age?t"}, False),
        ({"agents": "other, agent"}, True),
        ({"group": "hr"}, True),
        ({"group": "hr", "agents": "other"}, False),
    ],
)
def test_a_destination_must_name_the_team_or_the_agent(connect, join, as_agent, as_admin, filters, hears):
    join()
    hook = connect(fakes.Receiver, **filters)
    settle(as_admin, ask(as_agent))
    assert len(hook.events) == (2 if hears else 0)


def test_what_was_owed_before_the_agent_joined_is_not_sent(
    slack, later, join, as_agent, as_other_agent, as_admin
):
    first, *_ = ask_many(as_agent, 8, summary="zebra")
    ask(as_other_agent, summary="Refund for the shop")
    told = len(slack.calls)
    join()
    settle(as_admin, first)
    later(10)
    later(1800)
    since = json.dumps([call.json for call in slack.calls[told:]])
    assert ("zebra" in since, "Refund for the shop" in since) == (False, True)


def test_a_teams_flag_or_notice_silences_nobody_elses(connect, join, as_agent, as_other_agent):
    join()
    slack = connect(fakes.Slack, agents="agent, other")
    for caller in (as_agent, as_other_agent):
        raise_flag(caller)
        caller.post("/notices", {"title": "Done", "kind": "deploy"})
        deliver()
    assert len(slack.messages) == 4


def test_an_outsider_in_the_channel_cannot_press_the_buttons(connect, join, as_agent, reviewer):
    join()
    slack = connect(fakes.Slack, group="hr")
    SlackMember.objects.create(member_id="U1", user=reviewer)
    request = ask(as_agent)
    press(slack.buttons()["approve"])
    assert as_agent.read(request)["status"] == "pending"
    assert "a team that you are not in" in slack.calls[-1].json["text"]
