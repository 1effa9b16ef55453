import pytest

EVENT = {"session_id": "s", "agent_id": "theirs", "event_type": "tool.call", "novel_field": 1}


def post(caller, **fields):
    return caller.post("/agentwatch/events", EVENT | fields)


def test_an_event_becomes_a_request_of_the_tokens_agent(as_agent):
    call = {"tool_name": "bash", "arguments": {"cwd": "/"}, "raw_command": "rm -r x"}
    fields = {
        "event_id": "e1",
        "trace_id": "t",
        "tool_call": call,
        "safety": {"risk_level": "HIGH", "risk_score": 1},
    }
    made = post(as_agent, **fields).json()
    assert (made["agent"], made["tool"], made["session"], made["status"]) == ("agent", "bash", "s", "pending")
    assert (made["args"], made["correlation"]) == ({"cwd": "/", "raw_command": "rm -r x"}, {"trace_id": "t"})
    assert post(as_agent, **fields).status_code == 200


def test_a_raw_command_that_is_an_argument_already_is_not_repeated(as_agent):
    call = {"tool_name": "bash", "arguments": {"command": "ls"}, "raw_command": "ls"}
    assert post(as_agent, tool_call=call).json()["args"] == {"command": "ls"}


@pytest.mark.parametrize(
    ("safety", "status"),
    [
        (None, "auto_approved"),
        ({"risk_level": "safe", "blocked": True}, "blocked"),
        ({"risk_level": "safe", "requires_approval": True}, "pending"),
    ],
)
def test_its_safety_verdict_holds(as_agent, safety, status):
    made = post(as_agent, safety=safety).json()
    assert (made["tool"], made["status"]) == ("tool.call", status)


@pytest.mark.parametrize(
    ("status", "ends"), [("blocked", "blocked"), ("BLOCKED", "blocked"), ("running", "auto_approved")]
)
def test_an_event_whose_own_status_is_blocked_is_blocked(as_agent, status, ends):
    assert post(as_agent, status=status).json()["status"] == ends
