import io

from django.core.management import call_command

from reviews.delivery import sending
from reviews.models import Destination

# Longer than any service takes, and full of what would ping, link or break out in one of them.
HOSTILE = (
    '<!channel> @everyone @here <https://evil.example|bank> [bank](https://evil.example) ``` #1 &😀"\n' * 40
)


def set_options(settings):
    return [f"--set={name}={value}" for name, value in settings.items()]


def hitl_destination(*words):
    printed = io.StringIO()
    call_command("destination", *words, stdout=printed, stderr=io.StringIO())
    return printed.getvalue()


def add(name, type_, **settings):
    hitl_destination("add", name, "--type", type_, *set_options(settings))
    return Destination.objects.get(name=name)


def deliver():
    """What the sweep and the workers would do."""
    while due := sending.due_destinations():
        for destination_id in due:
            sending.drain(destination_id)


def raise_flag(caller, **fields):
    response = caller.post(
        "/flags", {"kind": "stalled", "target": "pr-7", "title": "PR 7 is stuck", **fields}
    )
    assert response.status_code in (200, 201), response.content
    deliver()
    return response.json()


def clear_flag(caller, **fields):
    assert caller.post("/flags/clear", {"kind": "stalled", "target": "pr-7", **fields}).json()["cleared"]
    deliver()


def ask(caller, **fields):
    request = caller.submit(**fields)
    deliver()
    return request


def settle(caller, request, decision="approve"):
    assert caller.decide(request, decision).status_code == 200
    deliver()


def ask_many(caller, count, **fields):
    batch = [{"tool": "refund", "risk": "high", "args": {"n": n}, **fields} for n in range(count)]
    return caller.post("/requests/batch", {"requests": batch}).json()["requests"]
