import pytest

from reviews.models import Alert
from tests.reviews.delivery.fakes import Discord
from tests.reviews.delivery.helpers import HOSTILE, ask, settle


@pytest.fixture
def discord(connect):
    return connect(Discord)


def test_the_embed_is_inert_and_is_edited_when_it_closes(discord, as_agent, as_reviewer):
    request = ask(as_agent, summary=HOSTILE[:200], args={"text": HOSTILE})
    [embed] = discord.messages[0]["embeds"]
    assert embed["url"] == request["url"]
    assert "[bank]" not in embed["title"]
    assert embed["description"].count("```") == 2

    settle(as_reviewer, request, "reject")
    [message] = discord.messages
    assert message["embeds"][0]["title"].startswith("Rejected by reviewer")
    assert [call.json["allowed_mentions"] for call in discord.calls] == [{"parse": []}] * 2


def test_a_deleted_message_is_no_failure(discord, as_agent, as_reviewer):
    request = ask(as_agent)
    discord.messages.clear()
    settle(as_reviewer, request)
    assert discord.calls[-1].method == "PATCH"
    assert not Alert.objects.exists()


def test_the_wait_in_a_429s_body_is_heeded(discord, as_agent, later):
    discord.script = [(429, {"message": "You are being rate limited.", "retry_after": 30.5})]
    ask(as_agent)
    later(30)
    assert discord.messages == []
    later(1)
    assert len(discord.messages) == 1


@pytest.mark.parametrize("base", ["http://localhost:8000", "http://[::1]"])
def test_a_link_to_a_host_without_a_dot_goes_in_the_text(discord, as_agent, settings, base):
    settings.BASE_URL = base
    request = ask(as_agent, args={"text": HOSTILE})
    assert discord.messages[0]["embeds"][0]["description"].endswith(f"```\n{request['url']}")
