"""The installed hook, `hitl-agent run` and the MCP proxy, in a real repository and before a real server."""

import contextlib
import json
import sys
import time
from pathlib import Path

import pytest

from hitl_client.cli import main
from tests.client.coding_agents import CodingAgent, outcomes, output
from tests.client.desk import Desk, hitl_agent
from tests.client.faults import FaultyNetwork, answering
from tests.client.mcp_clients import read, through_proxy
from tests.machine.shop import Repository, items

FILE_SERVER = Path(__file__).with_name("file_server.py")


@pytest.fixture
def desk(server, folder, monkeypatch):
    with contextlib.closing(Desk(server)) as desk:
        monkeypatch.setenv("HITL_URL", desk.url)
        monkeypatch.setenv("HITL_TOKEN", desk.agent_token)
        yield desk


@pytest.fixture
def shop(folder):
    (shop := Repository(folder / "shop")).write({"uploads/a.pdf": "Mine"})
    return shop


def test_the_hook_names_what_is_at_stake_asks_again_and_saves(desk, shop, server, folder):
    (folder / ".claude").mkdir()
    (folder / ".claude/settings.json").write_text(
        json.dumps({"permissions": {"additionalDirectories": ["~/lib"]}})
    )
    agent = CodingAgent("claude", shop.root / "src").connect("--folder", folder / "data")
    call = agent.call(command="rm -r ../docs ../uploads; touch ~/lib/a ~/data/a")
    hook = agent.fire(agent.before, **call)
    first = desk.next()
    assert items(first) == ["uploads/a.pdf"]
    assert {each["effect"] for each in first["inspection"]["effects"]} == {"discard", "edit"}
    shop.write({"uploads/b.pdf": "Mine too"})
    desk.decide("approve", first)
    second = desk.decide("approve")
    assert second["at_stake"][0]["items"] == ["uploads/b.pdf"]
    assert output(hook)["hookSpecificOutput"]["permissionDecision"] == "allow"

    shop.sh("rm -r docs uploads")
    output(agent.fire(agent.after, **call))
    assert [ok for ok, _ in outcomes(desk, 2)] == [False, True]
    assert (
        f"hitl-agent undo {second['id']}"
        in server.signed_in("reviewer").get(f"/requests/{second['id']}").text
    )
    assert hitl_agent("undo", second["id"], cwd=shop.root).finish().returncode == 0
    assert shop.sh("cat uploads/* docs/guides/a.md") == "MineMine tooA\n"


def test_a_call_that_its_post_has_claimed_is_saved_first_or_else_asks(desk, shop, folder, monkeypatch):
    agent = CodingAgent("claude", shop.root).connect("--risk=Write=low")
    shop.write({"notes.md": "Mine"})
    write = {"file_path": str(shop.root / "notes.md"), "content": "Other"}
    assert output(agent.fire(agent.before, **agent.call("Write", **write))) is None
    shop.write({"notes.md": "Other"})
    assert hitl_agent("undo", desk.only()["id"], cwd=shop.root).finish().returncode == 0
    assert shop.sh("cat notes.md") == "Mine"

    (not_a_folder := folder / "state").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(not_a_folder))
    hook = agent.fire(agent.before, **agent.call("Write", **write))
    assert "No copy" in str(desk.decide("reject")["at_stake"])
    assert agent.refusal(hook)
    assert not [each for each in desk.requests()[1:] if each["proceed"] and not each["outcome"]]


def test_run_looks_too_and_saves_what_an_edit_takes(desk, shop):
    shop.write({"notes.md": "Mine"})
    running = hitl_agent("run", "--", "rm", "-r", "uploads", "notes.md", cwd=shop.root)
    request = desk.next()
    assert items(request) == ["uploads/a.pdf", "notes.md"]
    desk.decide("edit", request, args=request["args"] | {"command": "rm notes.md"})
    assert running.finish().returncode == 0 and not (shop.root / "notes.md").exists()
    assert hitl_agent("undo", request["id"], cwd=shop.root).finish().returncode == 0
    assert shop.sh("cat notes.md") == "Mine"


def test_a_file_that_run_was_to_make_and_did_not_is_not_the_runs(desk, shop, monkeypatch):
    monkeypatch.chdir(shop.root)
    monkeypatch.setattr("hitl_client.cli.exit_on_signals", lambda: None)
    words = ["run", "--session", shop.root.parent.parent.name, "--risk=low", "--"]
    with contextlib.closing(FaultyNetwork(desk.url)) as network, monkeypatch.context() as patch:
        patch.setenv("HITL_URL", network.url)
        network.spoil("claim", answering(403))
        assert main([*words, "cp", "src/app.py", "notes.md"]) == 78
    time.sleep(0.05)
    shop.write({"notes.md": "Mine"})

    running = hitl_agent(*words[:3], "--", "rm", "notes.md")
    assert items(desk.decide("reject")) == ["notes.md"]
    assert running.finish().returncode == 77


def test_the_proxy_before_a_file_server_asks_only_for_what_git_does_not_hold(desk, shop, monkeypatch):
    monkeypatch.chdir(shop.root)
    options = ["--risk=delete_file=low", "--workspace", shop.root]
    with through_proxy(*options, "--", sys.executable, FILE_SERVER) as files:
        assert files.call("delete_file", path="docs/guides/a.md") == (False, ["Deleted"])
        assert desk.statuses() == ["auto_approved"]

        deleting = files.start("delete_file", path=str(shop.root / "uploads/a.pdf"))
        request = desk.next()
        assert items(request) == ["uploads/a.pdf"] and (shop.root / "uploads/a.pdf").exists()
        desk.decide("approve", request)
        assert read(deleting) == (False, ["Deleted"])
    assert hitl_agent("undo", request["id"], cwd=shop.root).finish().returncode == 0
    assert shop.sh("cat uploads/a.pdf") == "Mine"
