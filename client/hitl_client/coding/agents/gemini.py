"""Gemini CLI."""

from __future__ import annotations

import re

from .base import Approval, CodingAgent, EventType, exited, failed, in_folder, listed_in, specific_output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .base import Json, Outcome


class GeminiCli(CodingAgent):
    name, title = "gemini", "Gemini CLI"
    project_files = (".gemini/settings.json",)
    reach = "in the folders that you have trusted"
    after_connecting = (
        "Start Gemini CLI anew. In an untrusted folder it runs no hooks, and nobody is asked. "
        "A hook cannot answer its confirmations: to leave it alone, start it with `--approval-mode=yolo`, "
        "and Needs You still decides each call."
    )

    events = {
        "BeforeTool": EventType.BEFORE_TOOL,
        "AfterTool": EventType.AFTER_TOOL,
        "Notification": EventType.NOTIFICATION,
        "BeforeAgent": EventType.USER_PROMPT,
        "AfterAgent": EventType.STOP,
        "SessionEnd": EventType.SESSION_END,
    }
    # An interrupt fires no event and leaves the hook running, so the next prompt is the first sign of it.
    turn_ends = CodingAgent.turn_ends | {EventType.USER_PROMPT}
    last_words = "prompt_response"
    notifications = {"ToolPermission": True}
    project_variable = "GEMINI_PROJECT_DIR"
    context_events = ("AfterTool", "BeforeAgent")
    bookkeeping = (
        "update_topic write_todos save_memory get_internal_docs activate_skill invoke_agent generalist "
        "codebase_investigator cli_help complete_task enter_plan_mode exit_plan_mode ask_user "
        "tracker_create_task tracker_update_task tracker_get_task tracker_list_tasks tracker_add_dependency "
        "tracker_visualize list_background_processes read_background_output list_mcp_resources "
        "read_mcp_resource"
    )
    policy_answers_prompts = False

    def added_folders(self, event: Json, project: str) -> list[str]:
        return listed_in(self.settings_files(project), "context", "includeDirectories")

    def user_file(self) -> str:
        return in_folder("GEMINI_CLI_HOME", "~", ".gemini/settings.json")

    def _handler(self, event_type: EventType, command: str, seconds: int) -> Json:
        return {"command": command, "timeout": seconds * 1000}

    def deny(self, event: Json, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}

    def allow(self, event: Json, approval: Approval) -> Json:
        edit = {} if approval.edited is None else specific_output("BeforeTool", tool_input=approval.edited)
        return {"decision": "allow", "reason": approval.reason, **edit}

    def ask_user(self, event: Json, reason: str) -> Json:
        return {"decision": "ask", "reason": reason, "systemMessage": reason}

    def end_turn(self, reason: str) -> Json:
        return {"continue": False, "stopReason": reason}

    def go_on(self, event: Json, words: str) -> Json:
        return {"decision": "deny", "reason": words}

    def outcome(self, event: Json) -> Outcome:
        response = event.get("tool_response")
        response = response if isinstance(response, dict) else {}
        if error := response.get("error"):
            return failed(error.get("message") if isinstance(error, dict) else error)
        codes = re.findall(r"^Exit Code: (-?\d+)$", str(response.get("llmContent")), re.M)
        return exited(codes[-1]) if codes and event["tool_name"] == "run_shell_command" else (True, None)
