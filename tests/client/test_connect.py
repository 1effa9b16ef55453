"""`hitl-agent connect` and `disconnect`, in a home folder of the test's own."""

import html
import json
import os
import re
import shlex
import uuid

import pytest

from .coding_agents import SETTINGS, CodingAgent
from .faults import as_before_clients

OWN = """{
    "model": "opus",   "note": "Zoë",
    "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "./lint 'it"}]}]}
}"""


def files(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def claude_with(text):
    claude = CodingAgent("claude")
    claude.file.parent.mkdir()
    claude.file.write_text(text)
    return claude


@pytest.mark.parametrize(("name", "timeout"), [("claude", 28_800), ("codex", 28_800), ("gemini", 28_800_000)])
def test_each_agent_waits_for_hours_in_its_own_unit_and_the_token_stays_private(
    desk, run, home, name, timeout
):
    printed, agent = run("connect", name), CodingAgent(name)

    gate = agent.handler(agent.before)
    assert (gate["timeout"], gate.get("onFailure")) == (timeout, "block" if name == "claude" else None)
    assert f'+            "timeout": {timeout}' in printed
    (private,) = [path for path, content in files(home).items() if desk.agent_token.encode() in content]
    assert (private.parent, private.stat().st_mode & 0o777) == (home / ".config/needs-you", 0o600)
    assert desk.agent_token not in printed

    run("disconnect", name)
    assert files(home) == {}
    assert "has no hook" in run("disconnect", name)


def test_the_lines_on_a_new_tokens_page_connect_each_agent(server, run, monkeypatch):
    admin, name = server.signed_in("admin"), f"coder-{uuid.uuid4().hex[:8]}"
    hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', admin.get("/settings/agents").text)
    page = admin.post("/settings/agents", data={**dict(hidden), "name": name}).text

    for each in SETTINGS:
        variable, _, *words = shlex.split(html.unescape(re.search(f'id="connect-{each}">(.*?)<', page)[1]))
        monkeypatch.setenv(*variable.split("="))
        assert f"belongs to the agent {name}" in run(*words)
        assert CodingAgent(each).file.exists()


def test_the_users_settings_are_kept_and_come_back_to_the_letter(desk, run, home):
    claude = claude_with("")
    (real := home / "dotfiles.json").write_text(OWN)
    real.chmod(0o644)
    claude.file.unlink()
    claude.file.symlink_to(real)

    assert "Nothing was changed" in run("connect", "claude", "--dry-run")
    assert set(files(home).values()) == {OWN.encode()}
    run("connect", "claude")
    assert "already has the hook" in run("connect", "claude")
    run("connect", "claude", "--time-limit=90m")

    settings = json.loads(real.read_text())
    own, ours = settings["hooks"]["PreToolUse"]
    assert (settings["note"], [own]) == ("Zoë", json.loads(OWN)["hooks"]["PreToolUse"])
    assert ours["hooks"][0]["timeout"] == 5400
    run("disconnect", "claude")
    assert (claude.file.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, OWN, 0o644)


def test_disconnect_keeps_what_the_user_changed_meanwhile(desk, run):
    claude = claude_with(OWN)
    run("connect", "claude")
    claude.file.write_text(claude.file.read_text().replace("opus", "sonnet"))

    run("disconnect", "claude")

    assert json.loads(claude.file.read_text()) == {**json.loads(OWN), "model": "sonnet"}


def test_a_released_hook_is_replaced_and_choices_outlast_connecting_again(desk, run, monkeypatch):
    released = "/old/hitl-agent claude-hook --time-limit 600 --risk Bash=critical || exit 2"
    claude = claude_with(OWN.replace("./lint 'it", released))
    run("connect", "claude", "--answer-prompts")
    monkeypatch.delenv("HITL_URL")
    monkeypatch.delenv("HITL_TOKEN")

    run("connect", "claude")

    assert "claude-hook" not in claude.file.read_text()
    wanted = "--time-limit 28800 --retry-for 20 --answer-prompts --risk Bash=critical"
    assert wanted in claude.handler("PreToolUse")["command"]
    assert "--token" in run("connect", "claude", f"--url={desk.url}/other", code=78)
    assert "is back" in run("disconnect", "claude")


def test_a_project_gets_its_own_settings_but_never_the_token_or_a_second_hook(desk, run, home, monkeypatch):
    assert "is not a project" in run("connect", "claude", "--project", code=78)
    for folder in ("shop/.git", "shop/src"):
        (home / folder).mkdir(parents=True)
    monkeypatch.chdir(home / "shop/src")

    run("connect", "claude", "--project")

    assert list(files(home / "shop")) == [home / "shop/.claude/settings.local.json"]
    assert "settings.local.json has a hook" in run("connect", "claude", code=78)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "shop/config"))
    assert "inside this project" in run("connect", "codex", code=78)


def test_what_is_wrong_is_named_and_nothing_is_written(desk, run, home):
    assert "does not know that token" in run("connect", "codex", "--token=wrong", code=78)
    assert "only an agent" in run("connect", "codex", f"--token={desk.reviewer_token}", code=78)
    assert "--url must be an http://" in run("connect", "codex", "--url=127.0.0.1:8000", code=78)
    assert "at most 7 days" in run("connect", "gemini", "--time-limit=30d", code=78)
    assert files(home) == {}

    claude = claude_with("")
    for text, told in [
        ("// mine\n{}", "not plain JSON"),
        ("[]", "JSON object"),
        ('{"hooks": []}', "must be an object"),
        ('{"hooks": {"Stop": {}}}', "must be a list"),
    ]:
        claude.file.write_text(text)
        assert told in run("connect", "claude", code=78)
        assert files(home) == {claude.file: text.encode()}


def test_a_server_that_is_down_connects_nothing(server_down, run, home):
    assert (os.environ["HITL_URL"] in run("connect", "claude", code=69), files(home)) == (True, {})


def test_a_moved_folder_is_followed_and_hooks_that_are_off_are_warned_of(desk, run, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home))
    (home / "settings.json").write_text('{"disableAllHooks": true}')

    assert "switches all hooks off" in run("connect", "claude", "--no-flags")
    assert "--no-flags" in (home / "settings.json").read_text()


def test_an_older_server_connects_nothing_and_todays_stores_nothing(desk, network, run, home):
    network.spoil("requests", as_before_clients)
    assert ("upgrade the server first" in run("connect", "claude", code=78), files(home)) == (True, {})

    assert "folders that you have trusted" in run("connect", "gemini")
    assert desk.requests() == []


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("cursor", ".cursor/hooks.json"),
        ("copilot", ".github/hooks/needs-you.json"),
        ("opencode", ".opencode/plugins/needs-you.js"),
    ],
)
def test_each_kind_of_settings_keeps_choices_and_is_taken_out_whole(desk, run, home, monkeypatch, name, file):
    (home / "shop/.git").mkdir(parents=True)
    monkeypatch.chdir(home / "shop")
    choices = ["--time-limit=2h", "--risk=Deploy=critical", "--folder=../lib", "--retry-for=0"]
    run("connect", name, "--project", *choices)

    assert "already has the hook" in run("connect", name, "--project")
    assert list(files(home / "shop")) == [home / "shop" / file]
    assert "has a hook of Needs You already" in run("connect", name, code=78)
    run("disconnect", name, "--project")
    assert files(home) == {}


def test_cursor_fails_closed_and_keeps_its_other_hooks(desk, run):
    cursor, own = CodingAgent("cursor"), {"version": 1, "hooks": {"preToolUse": [{"command": "./lint"}]}}
    cursor.file.parent.mkdir()
    cursor.file.write_text(json.dumps(own))
    run("connect", "cursor")
    assert (cursor.handler("preToolUse")["failClosed"], cursor.handler("preToolUse")["timeout"]) == (
        True,
        28_800,
    )
    assert "failClosed" not in cursor.handler("beforeSubmitPrompt")

    cursor.file.write_text(cursor.file.read_text() + "\n")
    run("disconnect", "cursor")

    assert json.loads(cursor.file.read_text()) == own


def test_a_plugin_that_is_not_ours_is_left_alone(desk, run):
    plugin = CodingAgent("opencode").file
    plugin.parent.mkdir(parents=True)
    plugin.write_text("// mine")

    assert "Move it away" in run("connect", "opencode", code=78)
    assert plugin.read_text() == "// mine"
