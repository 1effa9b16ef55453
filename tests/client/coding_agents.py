"""A stand-in for a coding agent: it reads the settings that `connect` wrote, and runs their commands."""

import json
import re
import uuid
from pathlib import Path
from unittest import mock

from hitl_client.cli import main
from tests.support.server import until

from .desk import BIN, Program

SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
    "copilot": ".copilot/hooks/needs-you.json",
    "opencode": ".config/opencode/plugins/needs-you.js",
}
TOOL_EVENTS = {
    "gemini": ("BeforeTool", "AfterTool"),
    "cursor": ("preToolUse", "postToolUse"),
    "copilot": ("preToolUse", "postToolUse"),
}
DEFAULT_TURN_EVENTS = ("UserPromptSubmit", "Stop")
TURN_EVENTS = {
    "gemini": ("BeforeAgent", "AfterAgent"),
    "cursor": ("beforeSubmitPrompt", "stop"),
    "copilot": ("userPromptSubmitted", "agentStop"),
}
SHELL_TOOLS = {"gemini": "run_shell_command", "cursor": "Shell", "copilot": "bash"}
# As for an agent that was started with no address or token in its environment.
WITHOUT_CREDENTIALS = ("env", "-u", "HITL_URL", "-u", "HITL_TOKEN")


def output(program):
    done = program.finish()
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout) if done.stdout else None


class CodingAgent:
    def __init__(self, name, folder="/srv/shop"):
        self.name = name
        self.folder = str(folder)
        self.file = Path.home() / SETTINGS[name]
        self.session = str(uuid.uuid4())
        self.before, self.after = TOOL_EVENTS.get(name, ("PreToolUse", "PostToolUse"))

    def connect(self, *options):
        """In this process, which is quicker. The tests of the guide and of joining run the command."""
        words = [str(BIN / "hitl-agent"), "connect", self.name, *map(str, options)]
        with mock.patch("sys.argv", words), mock.patch("hitl_client.cli.exit_on_signals"):
            assert main() == 0
        return self

    def handler(self, event):
        entry = json.loads(self.file.read_text())["hooks"][event][-1]
        return entry.get("hooks", [entry])[-1]

    def event(self, name, **fields):
        if self.name == "cursor":
            common = {"conversation_id": self.session, "workspace_roots": [self.folder], "cwd": ""}
        else:
            common = {"session_id": self.session, "cwd": self.folder}
        if self.name == "copilot" and name[0].islower():
            return json.dumps({"sessionId": self.session, "timestamp": 1, "cwd": self.folder, **fields})
        if self.name == "copilot":
            common["timestamp"] = "2026-01-05T09:00:00Z"
        return json.dumps({**common, "hook_event_name": name, **fields})

    def fire(self, name, handler=None, **fields):
        """Run its hook for an event, or the `handler` that it found in another agent's settings."""
        handler = handler or self.handler(name)
        command, stdin = handler.get("command") or handler["bash"], self.event(name, **fields)
        if self.name == "cursor":
            command, stdin = f"{command} <<'CURSOR_HOOK_EOF'\n{stdin}\nCURSOR_HOOK_EOF", ""
        return Program(*WITHOUT_CREDENTIALS, "sh", "-c", command, stdin=stdin, start_new_session=True)

    def call(self, tool=None, **tool_input):
        """The fields of a tool call's events; by default of a shell command's."""
        tool, tool_input = (
            tool or SHELL_TOOLS.get(self.name, "Bash"),
            tool_input or {"command": "npm publish"},
        )
        if self.name == "copilot":
            return {"toolName": tool, "toolArgs": json.dumps(tool_input)}
        call_id = {} if self.name == "gemini" else {"tool_use_id": f"call_{uuid.uuid4().hex}"}
        return {"tool_name": tool, "tool_input": tool_input, **call_id}

    def prompt(self, text):
        return output(self.fire(TURN_EVENTS.get(self.name, DEFAULT_TURN_EVENTS)[0], prompt=text))

    def stop(self, words="Shall I go on?"):
        if self.name == "cursor":
            output(self.fire("afterAgentResponse", text=words))
        said = {"prompt_response" if self.name == "gemini" else "last_assistant_message": words}
        return self.fire(TURN_EVENTS.get(self.name, DEFAULT_TURN_EVENTS)[1], **said)

    def refusal(self, program):
        answer = output(program)
        verdict, reason = {"gemini": ("decision", "reason"), "cursor": ("permission", "agent_message")}.get(
            self.name, ("permissionDecision", "permissionDecisionReason")
        )
        if self.name in ("claude", "codex"):
            answer = answer["hookSpecificOutput"]
        assert answer[verdict] == "deny"
        return answer[reason]


def flags(desk):
    found = [each for each in desk.requests() if each["kind"] == "flag"]
    return [(each["status"], each["flag"]["severity"], each["flag"]["body"]) for each in found]


def outcomes(desk, reported=1):
    """Hooks send them in the background, so this waits until so many are `reported`."""
    return until(lambda: sum(map(bool, found := _outcomes(desk))) >= reported and found, what="outcomes")


def _outcomes(desk):
    actions = [each for each in desk.requests() if each["kind"] == "action"]
    return [each["outcome"] and (each["outcome"]["ok"], each["outcome"]["detail"]) for each in actions]


def agree_to_its_code(server, connecting, answer="yes"):
    """Answer a running `connect` as "reviewer", and return how it ended."""
    try:
        link = next(line for line in connecting.process.stdout if "/connect?code=" in line).strip()
        browser = server.signed_in("reviewer")
        code = re.search(r'name="code" value="(.+?)"', browser.get(link).text)[1]
        browser.post("/connect", data={"code": code, "answer": answer})
    finally:
        done = connecting.finish()
    return done
