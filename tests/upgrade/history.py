"""What agents and people did on the release: requests of every kind and status, and what was learned."""

from tests.support.pictures import handoff_with_screenshot
from tests.support.server import until

PASSWORD_ARGUMENT, PASSWORD_IN_COMMAND, TYPED_SECRET = SECRETS = (
    "hunter2-Zq81xv",
    "pg-Lm40rt77",
    "typed-Wn55kd",
)
WITH_SECRETS = {
    "tool": "Bash",
    "args": {
        "command": f"PGPASSWORD={PASSWORD_IN_COMMAND} psql -h db-1 -f nightly.sql",
        "password": PASSWORD_ARGUMENT,
        "note": f"It is {PASSWORD_ARGUMENT} until Friday",
        "host": "db-1",
    },
    "summary": f"Load the nightly file with {PASSWORD_ARGUMENT}",
    "risk": "high",
}
REFUND = {
    "tool": "refund",
    "args": {"order": "A-1042", "amount": 480, "ledger": 2**63 + 1, "note": "Größe\u0000"},
    "args_schema": {"type": "object", "properties": {"amount": {"type": "number", "maximum": 900}}},
    "risk": "high",
    "reasons": ["Arrived damaged"],
    "links": [{"label": "Order", "url": "https://shop.example/A-1042"}],
    "correlation": {"trace_id": "trace-7"},
}
LARGE_REFUND = {"tool": "refund", "args": {"order": "A-2000", "amount": 5000}, "risk": "high"}
MAIL = {"tool": "send_email", "args": {"to": "ada@example.com"}}
CHOICE = {"question": "Which region?", "options": ["eu-west-1", "us-east-1"]}
FORM = {
    "question": "How many seats?",
    "answer_schema": {"type": "object", "properties": {"seats": {"type": "integer"}}, "required": ["seats"]},
}
HANDOFF = {"handoff": handoff_with_screenshot()}
STEPS = [{"type": "click", "x": 2, "y": 3}, {"type": "type", "text": TYPED_SECRET, "secret": True}]


def post(server, who, path, **body):
    response = server.api(who).post(path, json=body)
    assert response.is_success, response.text
    return response.json()


def decide(server, request_id, decision, by="reviewer", **fields):
    return post(server, by, f"requests/{request_id}/decision", decision=decision, **fields)


def flag(target, session):
    return {"kind": "backup", "target": target, "title": f"No backup of {target}", "session": session}


def leave_waiting(server, session):
    """Post one pending request of each sort, keyed by its name. Returns their ids by name."""
    bodies = {
        "refund": REFUND,
        "secrets": WITH_SECRETS,
        "half approved": LARGE_REFUND,
        "mail": MAIL,
        "choice": CHOICE,
        "form": FORM,
        "handoff": HANDOFF,
    }
    ids = {
        name: post(server, "support", "requests", **body, session=session, key=name)["id"]
        for name, body in bodies.items()
    }
    assert decide(server, ids["half approved"], "approve")["status"] == "pending"
    return ids | {"flag": post(server, "support", "flags", **flag(session, session))["id"]}


def close_in_every_way(server, session):
    """End requests in every way that the release has. Returns their ids by name."""
    ids = {}

    def ask(name, body, decision=None, **fields):
        ids[name] = post(server, "support", "requests", **body, session=session)["id"]
        if decision:
            decide(server, ids[name], decision, **fields)
        return f"requests/{ids[name]}"

    expiring = ask("expired", WITH_SECRETS | {"timeout": 1})
    ask("automatic", WITH_SECRETS | {"risk": "safe"})
    post(server, "reviewer", ask("notified", WITH_SECRETS | {"risk": "medium"}) + "/feedback", verdict="fine")
    ask("blocked", WITH_SECRETS | {"tool": "drop_table"})
    post(server, "support", ask("withdrawn", REFUND) + "/withdraw")
    ask("unclaimed", REFUND, "approve")
    spent = ask("spent", WITH_SECRETS, "approve", comment="Only tonight")
    post(server, "support", f"{spent}/claim", claim="first")
    post(server, "support", f"{spent}/outcome", ok=False, detail=f"{PASSWORD_ARGUMENT} was refused")
    ask("edited", WITH_SECRETS, "edit", args=WITH_SECRETS["args"] | {"host": "db-2"})
    ask("approved by two", LARGE_REFUND, "approve")
    decide(server, ids["approved by two"], "approve", by="second")
    ask("rejected", WITH_SECRETS, "reject", comment=f"Change {PASSWORD_ARGUMENT} first")
    ask("by hand", REFUND, "done", answer="Paid at the till")
    ask("told to go ahead", MAIL, "answer", answer="Yes", proceed=True)
    ask("chosen", CHOICE, "answer", answer="eu-west-1")
    ask("filled in", FORM, "answer", answer={"seats": 4})
    ask("handed back", HANDOFF, "done", steps=STEPS, replay=True)
    ask("erased", {"tool": "erase_me", "args": {"password": PASSWORD_ARGUMENT}}, "reject")
    for name in ("dismissed", "cleared"):
        ids[name] = post(server, "support", "flags", **flag(name, session))["id"]
    decide(server, ids["dismissed"], "done")
    post(server, "support", "flags/clear", kind="backup", target="cleared")
    until(lambda: server.api("support").get(expiring).json()["status"] == "expired", what="the expiry")
    return ids


def teach(server):
    """Have one learned rule accepted, and leave one suggestion open. Returns the open one's id."""
    for number in range(1, 7):
        for tool in ("restock", "relabel"):
            call = {"tool": tool, "args": {"count": number}, "session": f"lesson-{number}"}
            decide(server, post(server, "coder", "requests", **call)["id"], "approve")
    assert server.signed_in("admin").post("/suggestions/learn").is_redirect
    by_tool = {each["scope"]["tool"]: each for each in server.api("admin").get("suggestions").json()["items"]}
    post(server, "admin", f"suggestions/{by_tool['restock']['id']}/accept")
    return by_tool["relabel"]["id"]
