"""Claude Code."""

from __future__ import annotations

import os

from .base import Approval, CodingAgent, EventType, failed, in_folder, listed_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .base import Json, Outcome

# A shell command that is written in a skill, and runs when the skill is loaded.
SKILL_SHELL = "PreSkillShellCommand"
HANDLER_SETTINGS: dict[EventType, Json] = {
    EventType.BEFORE_TOOL: {"onFailure": "block"},
    EventType.AFTER_TOOL: {"async": True},
}


class ClaudeCode(CodingAgent):
    name, title = "claude", "Claude Code"
    project_files = (".claude/settings.local.json", ".claude/settings.json")
    after_connecting = (
        "Start Claude Code anew; before 2.1.332 it warns of a hook event that it does not know. "
        "With `--bare` it runs no hooks. Cursor runs these hooks too, and so does Copilot CLI in a project."
    )

    events = {
        "PreToolUse": EventType.BEFORE_TOOL,
        SKILL_SHELL: EventType.BEFORE_TOOL,
        "PostToolUse": EventType.AFTER_TOOL,
        "PostToolUseFailure": EventType.AFTER_TOOL,
        "Notification": EventType.NOTIFICATION,
        "UserPromptSubmit": EventType.USER_PROMPT,
        "Stop": EventType.STOP,
        "StopFailure": EventType.STOP_FAILURE,
        "Interrupt": EventType.INTERRUPT,
        "SessionEnd": EventType.SESSION_END,
    }
    notifications = {"permission_prompt": True, "idle_prompt": False, "elicitation_dialog": False}
    project_variable = "CLAUDE_PROJECT_DIR"
    # The hook after a call runs in the background, and its answer would come a turn late.
    context_events = ("PreToolUse", "UserPromptSubmit")
    listening_settings = {"async": True, "asyncRewake": True}

    bookkeeping = (
        "Agent Task AgentOutputTool Skill SlashCommand Workflow ToolSearch LSP Sleep StructuredOutput "
        "TodoRead TodoWrite TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop BashOutput KillShell "
        "KillBash SendMessage SendUserMessage SendUserFile PushNotification ListAgents ListPeers TeamCreate "
        "TeamDelete EnterPlanMode EnterWorktree ExitWorktree ScheduleWakeup CronCreate CronList CronDelete "
        "AskUserQuestion ListMcpResourcesTool ReadMcpResourceTool WaitForMcpServers"
    )
    question_tool = "AskUserQuestion"
    plan_tool = "ExitPlanMode"
    notice_before_tool = True

    def added_folders(self, event: Json, project: str) -> list[str]:
        return listed_in(self.settings_files(project), "permissions", "additionalDirectories")

    def user_file(self) -> str:
        return in_folder("CLAUDE_CONFIG_DIR", "~/.claude", "settings.json")

    def _handler(self, event_type: EventType, command: str, seconds: int) -> Json:
        return {**super()._handler(event_type, command, seconds), **HANDLER_SETTINGS.get(event_type, {})}

    def read(self, event: Json) -> Json:
        # The id may be that of the call that loads the skill, and no later event needs it.
        return {**event, "tool_use_id": None} if event["hook_event_name"] == SKILL_SHELL else event

    def is_own_prompt(self, prompt: str) -> bool:
        return prompt.lstrip().startswith("<task-notification>")

    def caveat(self, event: Json) -> str | None:
        if event["hook_event_name"] != SKILL_SHELL:
            return None
        return f"This command is part of the skill {event.get('command_name') or 'that is being loaded'}."

    def can_apply(self, event: Json, edited: Json) -> bool:
        return bool(event["hook_event_name"] != SKILL_SHELL)

    def allow(self, event: Json, approval: Approval) -> Json:
        return self._decision(event, "allow", approval.reason, updatedInput=approval.edited)

    def ask_user(self, event: Json, reason: str) -> Json | None:
        return None if event["hook_event_name"] == SKILL_SHELL else self._decision(event, "ask", reason)

    def end_turn(self, reason: str) -> Json:
        return {"continue": False, "stopReason": reason}

    def listens_in_background(self, event: Json) -> bool:
        # `claude -p` waits for such a hook before it exits.
        is_scripted = os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli"
        return self.type_of(event) is EventType.STOP and not is_scripted

    def go_on(self, event: Json, words: str) -> str:
        return words

    def outcome(self, event: Json) -> Outcome:
        if event["hook_event_name"] == "PostToolUse":
            return True, None
        return failed(event.get("error"), interrupted=event.get("is_interrupt"))
