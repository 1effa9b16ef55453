import json
import shlex
import sys

import pytest

from reviews.delivery import programs
from reviews.models import Alert, Destination, Notice
from tests.reviews.delivery.fakes import Fake
from tests.reviews.delivery.helpers import add, ask, deliver, hitl_destination, raise_flag

RECORDER = """
import json, os, sys
told = [os.getenv(name) for name in ("NOTIFY_SEVERITY", "NOTIFY_TITLE", "NOTIFY_BODY", "HITL_SECRET_KEY")]
print(json.dumps([sys.argv[2:], told]), file=open(sys.argv[1], "a"))
"""


@pytest.fixture
def runs(settings, tmp_path, monkeypatch):
    monkeypatch.setenv("HITL_SECRET_KEY", "not for the command")
    log = tmp_path / "the runs"
    log.touch()
    settings.NOTIFY_COMMAND = shlex.join([sys.executable, "-I", "-S", "-c", RECORDER, str(log)])
    return lambda: [json.loads(line) for line in log.read_text().splitlines()]


def test_the_command_gets_three_arguments_and_three_variables_untouched_by_a_shell(runs, as_agent):
    title = "$(echo a); `echo b` 'c' $HOME"
    for _ in range(2):
        flag = raise_flag(as_agent, title=title, body="-x two\nlines", severity="critical")
    [(arguments, variables)] = runs()
    assert variables[:2] == arguments[:2] == ["critical", title]
    assert arguments[2] == f" {variables[2]}"
    assert variables[2].startswith("-x two\nlines")
    assert variables[2].endswith(flag["url"])
    assert variables[3] is None


def test_the_command_is_never_stored_and_once_unset_does_nothing(runs, as_agent, settings, later):
    ask(as_agent)
    assert "python" not in str(Destination.objects.values().get())
    settings.NOTIFY_COMMAND = ""
    ask(as_agent)
    later(1800)  # the first one's reminder
    assert (len(runs()), hitl_destination("list"), Alert.objects.count()) == (1, "", 0)


def test_a_worker_that_lacks_the_command_says_so(runs, as_agent, settings):
    as_agent.submit()
    settings.NOTIFY_COMMAND, settings.REDIS_URL = "", "redis://never-dialled"
    deliver()
    assert "not set where the worker runs" in Alert.objects.get().text


@pytest.mark.parametrize(
    ("command", "status", "detail"),
    [
        ("sh -c 'sleep 60'", "owed", "was stopped after"),
        ("sh -c 'echo broken >&2; exit 3'", "failed", "status 3. broken"),
        ("sh -c 'exit 75'", "owed", "status 75"),
        ("/no/such/program", "failed", "could not be started"),
        ("echo 'unclosed", "failed", "cannot be read"),
    ],
)
def test_a_command_that_hangs_or_fails_says_so(as_agent, settings, monkeypatch, command, status, detail):
    if "sleep" in command:
        monkeypatch.setattr(programs, "TIME_LIMIT_SECONDS", 0.2)
    settings.NOTIFY_COMMAND = command
    ask(as_agent)
    assert Notice.objects.get(detail__contains=detail).status == status


def test_apprise_delivers_and_reports_a_refusal(as_agent):
    with Fake() as service:
        service.script = [(200, ""), (400, "")]
        add("teams", "apprise", url=service.url.replace("http", "json"))
        request = ask(as_agent, summary="@everyone look")
        ask(as_agent)
    sent = service.calls[0].json
    assert sent["message"].startswith(request["url"])
    assert sent["title"] == "Review needed: @\u200beveryone look"
    assert "did not take the message" in Alert.objects.get().text
