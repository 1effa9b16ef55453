"""schemathesis sends what the OpenAPI document allows, and what it does not, to a live server."""

import re
import subprocess
import sys

import tomli_w

FOR_PEOPLE = "/(decision|feedback|needs-you|audit|suggestions)"
OPTIONS = [
    *("--seed", "7"),
    *("--max-examples", "15"),
    *("--phases", "fuzzing"),
    *("--checks", "not_a_server_error"),
    *("--suppress-health-check", "all"),
    *("--generation-database", "none"),
    "--no-shrink",
]


def test_no_generated_call_gets_a_500(own_server, tmp_path):
    agent = own_server.api("agent")
    waiting = agent.post("/requests", json={"tool": "refund"}).json()["id"]
    allowed = agent.post("/requests", json={"tool": "look", "risk": "safe"}).json()["id"]

    def token(name):
        return {"Authorization": f"Bearer {own_server.tokens[name]}"}

    # With made-up ids and one token, most calls would end at a 404 or a 403.
    config = {
        "headers": token("agent"),
        "operations": [
            {"include-path-regex": "/decision$", "parameters": {"path.id": waiting}},
            {"include-path-regex": "/(wait|claim|outcome|feedback)$", "parameters": {"path.id": allowed}},
            {"include-path-regex": FOR_PEOPLE, "headers": token("admin")},
        ],
    }
    (tmp_path / "schemathesis.toml").write_text(tomli_w.dumps(config))
    schema = f"{own_server.url}/api/v1/openapi.json"
    run = subprocess.run(
        [sys.executable, "-m", "schemathesis.cli", "run", schema, *OPTIONS],
        cwd=tmp_path,
        env={"NO_PROXY": "*"},
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert run.returncode == 0, run.stdout + run.stderr + own_server.output
    assert "Traceback" not in own_server.output
    assert int(re.search(r"(\d+) generated", run.stdout)[1]) > 200
    written = {entry["type"] for entry in own_server.api("admin").get("/audit?limit=500").json()["items"]}
    assert {"human.action", "request.claimed", "request.feedback"} <= written
