"""Markers are the same wherever a request is shown, and never reach its agent."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, SecretStr

from reviews.api import requests as routes


def trail_of(caller, request):
    return caller.get("/audit", request=request["id"]).content.decode()


def test_an_edit_of_one_field_leaves_an_echoed_number_as_it_was(as_agent, as_reviewer):
    args = {"otp": 482913, "text": "Your code is 482913", "to": "a"}
    request = as_agent.submit(args=args)
    seen = as_reviewer.read(request)["args"]
    assert seen == {"otp": "[masked:1]", "text": "Your code is [masked:1]", "to": "a"}
    assert as_reviewer.decide(request, "edit", args=seen | {"to": "b"}).json()["args"] == seen | {"to": "b"}
    assert as_agent.read(request)["args"] == args | {"to": "b"}


names = st.sampled_from(["otp", "password", "text", "note", "command", "items"])
leaves = st.sampled_from(
    [482913, "482913", "code 482913", "hunter22", "x --token hunter22", "[masked:1]", None, 1.5]
)


@settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.dictionaries(names, leaves | st.lists(leaves, max_size=2) | st.dictionaries(names, leaves, max_size=2))
)
def test_an_edit_changes_only_what_was_edited(as_agent, as_reviewer, args):
    request = as_agent.submit(args=args | {"to": "a"}, context={"token": "482913"})
    seen = as_reviewer.read(request)["args"]
    assert as_reviewer.decide(request, "edit", args=seen | {"to": "b"}).status_code == 200
    assert repr(as_agent.read(request)["args"]) == repr(args | {"to": "b"})


@pytest.mark.parametrize(
    ("sent", "decision"),
    [
        (
            {"question": "Log in with password=hunter2secret ?"},
            {"decision": "answer", "answer": "Not hunter2secret"},
        ),
        ({"summary": "Use --token hunter2secret"}, {"decision": "reject"}),
        ({"handoff": {"blocker": "login", "instructions": "PIN: hunter2secret"}}, {"decision": "done"}),
    ],
)
def test_a_secret_that_a_comment_repeats_stays_out_of_the_trail(as_agent, as_reviewer, sent, decision):
    request = as_agent.submit(**sent)
    closed = as_reviewer.decide(request, **decision, comment="hunter2secret is the old one").json()
    assert closed["comment"] == "[masked:1] is the old one"
    assert "[masked:1] is the old one" in trail_of(as_reviewer, request)
    assert "hunter2" not in trail_of(as_reviewer, request)
    assert as_agent.read(request)["comment"] == "hunter2secret is the old one"


def test_text_that_is_secret_in_one_step_is_secret_in_all(as_agent, as_reviewer):
    request = as_agent.submit(handoff={"blocker": "login", "instructions": "Sign in"})
    steps = [{"type": "type", "text": "swordfish"}, {"type": "type", "text": "swordfish", "secret": True}]
    as_reviewer.decide(request, "done", steps=steps, answer="typed swordfish")
    assert "swordfish" not in trail_of(as_reviewer, request) + str(as_reviewer.read(request))
    assert [step["text"] for step in as_agent.read(request)["steps"]] == ["swordfish", "swordfish"]


def test_later_secrets_get_later_numbers(as_agent, as_reviewer):
    request = as_agent.submit(args={"password": "first-0ne"}, context={"token": "sec0nd-one"})
    as_reviewer.decide(request, "edit", args={"password": "th1rd-one"}, comment="not sec0nd-one")
    as_agent.post(f"/requests/{request['id']}/outcome", {"ok": True, "detail": "th1rd-one, token=f0urth"})
    seen = as_reviewer.read(request)
    assert (seen["proposed_args"], seen["comment"]) == ({"password": "[masked:1]"}, "not [masked:2]")
    assert (seen["args"], seen["outcome"]["detail"]) == (
        {"password": "[masked:3]"},
        "[masked:3], token=[masked:4]",
    )


def test_a_fault_of_our_own_is_a_logged_500_and_not_the_callers_mistake(as_agent, monkeypatch, caplog):
    monkeypatch.setattr(routes, "for_agent", lambda request: {}["missing"])
    assert as_agent.post("/requests", {"tool": "refund"}).status_code == 500
    assert "KeyError" in caplog.text


class Keys(BaseModel):
    stripe: SecretStr | None = None
    note: str = ""


def test_what_is_typed_into_a_password_field_stays_out_of_the_trail(as_agent, as_reviewer):
    question = as_agent.submit(question="Which key?", answer_schema=Keys.model_json_schema())
    as_reviewer.decide(
        question, "answer", answer={"stripe": "swordfish", "note": "new"}, comment="swordfish it is"
    )
    action = as_agent.submit(args={"note": "a"}, args_schema=Keys.model_json_schema())
    as_reviewer.decide(action, "edit", args={"note": "a", "stripe": "swordfish"})
    for request in (question, action):
        assert "swordfish" not in trail_of(as_reviewer, request) + str(as_reviewer.read(request))
        assert "swordfish" in str(as_agent.read(request))
