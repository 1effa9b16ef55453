"""What the hook and `connect` must know of a coding agent."""

from __future__ import annotations

import enum
import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]
    Outcome = tuple[bool, str | None]


class EventType(enum.Enum):
    BEFORE_TOOL = enum.auto()
    AFTER_TOOL = enum.auto()
    PERMISSION_REQUEST = enum.auto()
    NOTIFICATION = enum.auto()
    USER_PROMPT = enum.auto()
    RESPONSE = enum.auto()  # the agent's last words, where they do not come with STOP
    STOP = enum.auto()
    STOP_FAILURE = enum.auto()
    INTERRUPT = enum.auto()
    SESSION_END = enum.auto()


class Approval:
    """Leave to run a call. `edited` is the input to run instead."""

    def __init__(self, reason: str, edited: Json | None = None) -> None:
        self.reason = reason
        self.edited = edited


class CodingAgent:
    """The defaults are Claude Code's protocol, on which the others build."""

    name: str
    title: str

    # Its settings. `connect --project` writes the first of `project_files`.
    project_files: tuple[str, ...]
    # What a file of its hooks must also hold.
    required_settings: Json = {}
    # For an agent that loads a plugin in place of settings: the source, in this folder.
    plugin: str | None = None
    # Where the hooks in the user's own settings run.
    reach = "in every project"
    after_connecting: str

    # Its events, by its own names.
    events: dict[str, EventType]
    events_carry_their_name = True
    # After these, no call of the main agent is still waited for.
    turn_ends = frozenset({EventType.STOP, EventType.STOP_FAILURE, EventType.INTERRUPT})
    last_words = "last_assistant_message"
    # The types of notification that mean a wait, and whether each is a wait for permission.
    notifications: dict[str, bool] = {}
    project_variable: str | None = None

    # Those whose answer can have the model read something, whatever the verdict.
    context_events: tuple[str, ...]
    # Those at which it can be made to go on, and what their entries then need.
    listening_events = frozenset({EventType.STOP})
    listening_settings: Json = {}

    # The tools that go on while the server is away. A test holds them equal to the server's list.
    bookkeeping: str
    question_tool: str | None = None
    plan_tool: str | None = None
    # Whether `allow` can carry a notice. Otherwise the model gets it with the tool's result.
    notice_before_tool = False
    # Whether --answer-prompts can spare the user its own permission prompts.
    policy_answers_prompts = True
    # The answer that leaves a call to its own checks.
    no_objection: Json | None = None

    def user_file(self) -> str:
        """The settings that hold for all of the user's projects."""
        raise NotImplementedError

    def settings_files(self, project: str | None) -> list[str]:
        """The user's own, and the project's."""
        in_project = [os.path.join(project, file) for file in self.project_files] if project else []
        return [self.user_file(), *in_project]

    def entry(self, event_type: EventType, command: str, seconds: int, **more: object) -> Json:
        """What its settings list under an event, to have a command run."""
        about_a_tool = (EventType.BEFORE_TOOL, EventType.AFTER_TOOL, EventType.PERMISSION_REQUEST)
        matcher = {"matcher": "*"} if event_type in about_a_tool else {}
        handler = {"type": "command", **self._handler(event_type, command, seconds), **more}
        return {**matcher, "hooks": [handler]}

    def _handler(self, event_type: EventType, command: str, seconds: int) -> Json:
        return {"command": command, "timeout": seconds}

    def ran_claude_codes_hook(self, event: Json) -> bool:
        """Whether an event that came to the hook in Claude Code's settings is this agent's."""
        return False

    def read(self, event: Json) -> Json:
        """The event with Claude Code's names for its fields."""
        return event

    def type_of(self, event: Json) -> EventType | None:
        return self.events.get(str(event.get("hook_event_name")))

    def project(self, event: Json) -> str | None:
        """The folder in which the agent was started."""
        return os.environ.get(self.project_variable or "") or event.get("cwd")

    def added_folders(self, event: Json, project: str) -> list[str]:
        """Those that its user has added to the project, in its own settings."""
        return []

    def is_own_prompt(self, prompt: str) -> bool:
        """Whether the agent wrote it to itself."""
        return False

    def is_bookkeeping(self, tool: str) -> bool:
        return tool in self.bookkeeping.split()

    def caveat(self, event: Json) -> str | None:
        """What a reviewer must know before saying yes, and cannot see in the call."""
        return None

    def can_apply(self, event: Json, edited: Json) -> bool:
        """Whether this agent, told of the edit, runs exactly that."""
        return True

    def comparable(self, tool: str, tool_input: Json) -> Json:
        """What stays the same of a call's input from one of its events to the next."""
        return tool_input

    def deny(self, event: Json, reason: str) -> Json:
        """`event` is empty if it could not be read."""
        return self._decision(event, "deny", reason)

    def allow(self, event: Json, approval: Approval) -> Json | None:
        raise NotImplementedError

    def ask_user(self, event: Json, reason: str) -> Json | None:
        """The answer that puts the call to the user in the agent's own terminal, if there is one."""
        return None

    def end_turn(self, reason: str) -> Json:
        """What a denial must also say to end the turn, where it can. `reason` is for the user."""
        return {}

    def listens_in_background(self, event: Json) -> bool:
        """Whether the user can go on typing while the hook for this event waits."""
        return False

    def go_on(self, event: Json, words: str) -> Json | str:
        """The answer to a stop that has the agent go on with the user's words."""
        return {"decision": "block", "reason": words}

    def outcome(self, event: Json) -> Outcome:
        """Whether the call worked, and a line about it. The tool's output stays on this machine."""
        raise NotImplementedError

    def carries_context(self, event: Json) -> bool:
        return event["hook_event_name"] in self.context_events

    def with_context(self, event: Json, answer: Json | None, text: str) -> Json:
        """The same verdict, or none, before a call, and `text` for the model."""
        fields = {"hookEventName": event["hook_event_name"], **(answer or {}).get("hookSpecificOutput", {})}
        return {"hookSpecificOutput": {**fields, "additionalContext": text}}

    def add_context(self, event: Json, text: str) -> Json:
        """The answer after a call or a prompt that has the model read `text`."""
        return specific_output(event["hook_event_name"], additionalContext=text)

    def _decision(self, event: Json, decision: str, reason: str, **more: object) -> Json:
        name = event["hook_event_name"] if self.type_of(event) is EventType.BEFORE_TOOL else "PreToolUse"
        return specific_output(name, permissionDecision=decision, permissionDecisionReason=reason, **more)


def in_folder(variable: str, default: str, file: str) -> str:
    """The path of a file in a folder that an environment variable may have moved."""
    return os.path.join(os.path.expanduser(os.environ.get(variable) or default), file)


def listed_in(files: list[str], *keys: str) -> list[str]:
    """The texts that these JSON files list under a path of keys."""
    found = []
    for path in files:
        try:
            with open(path, "rb") as file:
                value = json.load(file)
            for key in keys:
                value = value[key]
        except (OSError, ValueError, LookupError, TypeError):
            continue
        found += [each for each in value if isinstance(each, str)] if isinstance(value, list) else []
    return found


def given(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def specific_output(event_name: str, **fields: object) -> Json:
    return {"hookSpecificOutput": given(hookEventName=event_name, **fields)}


def decoded(value: object) -> object:
    """The object, if `value` is one written as JSON text."""
    try:
        parsed = json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value
    return parsed if isinstance(parsed, dict) else value


def exited(code: object) -> Outcome:
    return str(code) == "0", f"exit code {code}"


def failed(error: object, *, interrupted: object = False) -> Outcome:
    # After its first line, an error is the command's output.
    return False, "interrupted" if interrupted else str(error or "").strip().partition("\n")[0] or None
