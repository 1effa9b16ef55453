import io
import re

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command

from reviews.models import Token

TOKEN = re.compile(r"hitl_[0-9a-f]{48}\n")


@pytest.fixture
def hitl(db, capsys, monkeypatch):
    def run(line, stdin=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(stdin))
        call_command(*line.split())
        return capsys.readouterr()

    return run


def test_a_token_is_all_that_is_printed_and_a_running_server_takes_it(server):
    printed = server.hitl("agent", "add", "from-the-shell").stdout
    assert TOKEN.fullmatch(printed)
    server.tokens["from-the-shell"] = printed.strip()
    assert server.api("from-the-shell").get("/requests").status_code == 200
    server.hitl("agent", "revoke", "from-the-shell")
    assert server.api("from-the-shell").get("/requests").status_code == 401


def test_a_password_is_read_without_its_line_end(hitl):
    printed = hitl("user add ops --role Admin --password-stdin --group finance", " spaces count here \r\n")
    user = User.objects.get()
    assert printed.out == ""
    assert user.check_password(" spaces count here ")
    assert user.is_superuser
    assert [group.name for group in user.groups.all()] == ["finance"]


def test_a_weak_password_is_taken_with_a_warning(hitl):
    assert "too short" in hitl("user add ops --role viewer --password-stdin", "short\n").err


def test_with_no_password_a_link_goes_to_standard_error(hitl, client):
    printed = hitl("user add ops --role viewer")
    assert printed.out == ""
    assert client.get(re.search(r"/welcome/\w+", printed.err)[0]).status_code == 200
    assert client.get(re.search(r"/welcome/\w+", hitl("user link ops").out)[0]).status_code == 200


def test_one_token_is_revoked_by_the_prefix_that_the_list_shows(hitl, reviewer):
    kept, lost = (hitl("user token reviewer").out.strip() for _ in range(2))
    prefix = hitl("user list").out.split()[-1]
    hitl(f"user revoke reviewer {prefix}")
    assert Token.person_of(kept) == reviewer
    assert Token.person_of(lost) is None
    assert prefix not in hitl("user list").out


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("agent add agent", "already an agent called agent"),
        ("agent add *", "For example: support-bot"),
        ("agent token nobody", "no agent called nobody"),
        ("agent revoke agent hitl_00000000", "no such token"),
        ("user add a/b --role viewer", "A user name is"),
        ("user add ops --role boss", "invalid choice"),
        ("user add ops --role admin --password-stdin", "held no password"),
        (f"user add ops --role admin --group {'x' * 151}", "A group's name is"),
        ("user token nobody", "no person called nobody"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(hitl, agent, line, says):
    with pytest.raises(CommandError, match=says):
        hitl(line)
    assert not User.objects.exists()
    assert not Token.objects.exists()
