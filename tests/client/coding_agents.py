"""A stand-in for a coding agent: it reads the settings that `connect` wrote, and runs their commands."""

import json
import uuid
from pathlib import Path

from .desk import Program, hitl_agent

SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}


def output(program):
    done = program.finish()
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout) if done.stdout else None


class CodingAgent:
    def __init__(self, name):
        self.name = name
        self.file = Path.home() / SETTINGS[name]
        self.session = str(uuid.uuid4())
        self.before, self.after = (
            ("BeforeTool", "AfterTool") if name == "gemini" else ("PreToolUse", "PostToolUse")
        )

    def connect(self, *options):
        done = hitl_agent("connect", self.name, *options).finish()
        assert done.returncode == 0, done.stderr
        return self

    def handler(self, event):
        return json.loads(self.file.read_text())["hooks"][event][-1]["hooks"][-1]

    def event(self, name, **fields):
        return json.dumps({"session_id": self.session, "cwd": "/srv/shop", "hook_event_name": name, **fields})

    def fire(self, name, **fields):
        """As an agent that was started with no address or token in its environment."""
        command = ["env", "-u", "HITL_URL", "-u", "HITL_TOKEN", "sh", "-c", self.handler(name)["command"]]
        return Program(*command, stdin=self.event(name, **fields))

    def call(self, tool=None, **tool_input):
        """The fields of a tool call's events; by default of a shell command's."""
        tool = tool or ("run_shell_command" if self.name == "gemini" else "Bash")
        call_id = {} if self.name == "gemini" else {"tool_use_id": f"call_{uuid.uuid4().hex}"}
        return {"tool_name": tool, "tool_input": tool_input or {"command": "npm publish"}, **call_id}

    def refusal(self, program):
        answer = output(program)
        if self.name == "gemini":
            assert answer.keys() == {"decision", "reason"} and answer["decision"] == "deny"
            return answer["reason"]
        assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"
        return answer["hookSpecificOutput"]["permissionDecisionReason"]
