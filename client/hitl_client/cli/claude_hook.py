"""`hitl-agent claude-hook`: a PreToolUse hook for Claude Code.

Claude Code lets a call go on when its hook crashes or runs out of time. So every way out of here prints a
verdict, and a timer prints `deny` if nothing else has before the hook's time limit.
"""

from __future__ import annotations

import argparse
import json
import os
import shlex
import sys
import threading
from collections.abc import Sequence
from typing import Any, NoReturn

from .._arguments.view import same_json
from .._exchange import Deadline
from .._gate import describe, notice_of, rate
from ..client import Client
from ..errors import HitlError
from ..result import Result
from .common import Commands, add_retry_for, add_tool_risks, say
from .workspace import guessed_workspace

Verdict = dict[str, Any]

# They read files, and the server can tell a source file from a private key.
FILE_READERS = frozenset({"Read", "Glob", "Grep", "LS"})
# They look something up, or keep Claude Code's own notes.
NOTE_TOOLS = frozenset(
    {"LSP", "NotebookRead", "BashOutput", "ToolSearch", "EnterPlanMode"}
    | {"TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskOutput", "TaskUpdate"}
)
# They steer the run itself. Each call that a subagent or a skill then makes comes to the hook again.
STEERING_TOOLS = frozenset(
    {"Task", "Agent", "AgentOutputTool", "Skill", "SlashCommand", "ExitPlanMode", "TodoRead"}
    | {"TaskStop", "KillShell", "KillBash", "ListMcpResourcesTool"}
)
SHORTEST_LIMIT = 5
# The one exit code that stops a call.
BLOCK = 2

_SPEAKING = threading.Lock()


def register(commands: Commands) -> None:
    parser = commands.add_parser("claude-hook", help="a PreToolUse hook for Claude Code")
    parser.add_argument(
        "--print-settings", action="store_true", help="print what to paste into settings.json"
    )
    parser.add_argument(
        "--time-limit",
        type=_time_limit,
        default=600,
        metavar="SECONDS",
        help="the hook's `timeout` in the settings; it answers before then (default: %(default)s)",
    )
    parser.add_argument(
        "--server-rates",
        action=argparse.BooleanOptionalAction,
        help="send calls unrated, for the server to read and rate; printed settings do unless you say no",
    )
    add_tool_risks(parser)
    add_retry_for(parser, default=20)
    parser.set_defaults(main=main)


def _time_limit(text: str) -> int:
    if not text.isdecimal() or int(text) < SHORTEST_LIMIT:
        raise argparse.ArgumentTypeError(f"give whole seconds, at least {SHORTEST_LIMIT}")
    return int(text)


def owes_a_verdict(words: Sequence[str]) -> bool:
    """Whether this command line runs the hook itself. Told without parsing, since parsing may fail."""
    return "claude-hook" in words[:1] and not any(word.startswith("--print") for word in words)


def deny_bad_options(cause: str) -> NoReturn:
    say(cause)
    _answer(_deny(f"The tool was not run: the command of the Needs You hook is mistyped: {cause}"))


def _answer(verdict: Verdict | None) -> NoReturn:
    _SPEAKING.acquire()  # Never released: there is one answer, and then the process ends.
    try:
        if verdict is not None:
            output = {"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}
            print(json.dumps(output), flush=True)
        os._exit(0)
    finally:
        os._exit(BLOCK)


def main(options: argparse.Namespace) -> int:
    if options.print_settings:
        print(json.dumps(settings(options), indent=2))
        if options.server_rates is not False:
            say(
                "These settings leave the rating to the server. Have its policy rate this agent's calls "
                "(`rate` under [inspection]), or every call will wait for a person."
            )
        return 0
    # The margin pays for starting Python; the wait ends a margin earlier still, to leave time to withdraw.
    margin = min(10.0, options.time_limit * 0.3)
    deadline = Deadline.after(options.time_limit - 2 * margin)
    too_late = _deny("No decision came within the hook's time limit, so the tool was not run.")
    threading.Timer(options.time_limit - margin, _answer, [too_late]).start()
    try:
        verdict = _judge(json.loads(sys.stdin.buffer.read()), options, deadline)
    except BaseException as error:
        cause = str(error) if isinstance(error, HitlError) else describe(error)
        verdict = _deny(f"The tool was not run: it needs approval, and asking for it failed. {cause}")
    _answer(verdict)


def settings(options: argparse.Namespace) -> dict[str, Any]:
    words = [os.path.abspath(sys.argv[0]), "claude-hook", "--time-limit", str(options.time_limit)]
    words += ["--retry-for", f"{options.retry_for:g}"]
    if options.server_rates is not False:
        words.append("--server-rates")
    for tool, risk in options.risk:
        words += ["--risk", f"{tool}={risk}"]
    # A program that is missing or cannot start exits with a code that lets the call go on.
    hook = {
        "type": "command",
        "command": f"{shlex.join(words)} || exit {BLOCK}",
        "timeout": options.time_limit,
    }
    return {"hooks": {"PreToolUse": [{"matcher": "*", "hooks": [hook]}]}}


def _judge(event: Any, options: argparse.Namespace, deadline: Deadline) -> Verdict | None:
    if not isinstance(event, dict) or event.get("hook_event_name") != "PreToolUse":
        raise ValueError("the input is not a PreToolUse event")
    tool, tool_input = event.get("tool_name"), event.get("tool_input")
    if not isinstance(tool, str) or not isinstance(tool_input, dict):
        raise ValueError("the event lacks `tool_name` or `tool_input`")
    client = Client(session=event.get("session_id"), retry_for=min(options.retry_for, deadline.left))
    if tool == "AskUserQuestion":
        return _ask(client, tool_input, event.get("tool_use_id"), deadline)
    cwd = event.get("cwd")
    result = client.review(
        tool,
        tool_input,
        risk=rate(tool, dict(options.risk)) or _risk(tool, bool(options.server_rates)),
        workspace=guessed_workspace(os.environ.get("CLAUDE_PROJECT_DIR") or cwd, cwd),
        key=event.get("tool_use_id"),
        context={name: event[name] for name in ("cwd", "permission_mode", "agent_type") if name in event},
        timeout=_expiry(deadline),
        max_wait=deadline.left,
    )
    return _verdict(result, tool_input)


def _risk(tool: str, server_rates: bool) -> str | None:
    if server_rates:
        return "safe" if tool in NOTE_TOOLS | STEERING_TOOLS else None
    return "safe" if tool in NOTE_TOOLS | FILE_READERS else "high"


def _expiry(deadline: Deadline) -> int:
    """So that the reviewer sees the true deadline, and the request ends even if the hook is killed."""
    return max(1, int(deadline.left) - 3)


def _verdict(result: Result, tool_input: dict[str, Any]) -> Verdict | None:
    if not result:
        return _deny(_why_not(result))
    if result.decided_by is None and result.granted_by is None:
        # `allow` would skip the user's own permission prompt, and no person has said yes. Say nothing.
        return None
    by = result.decided_by or f"{result.granted_by}, for the rest of this run,"
    verdict = _allow(f"Approved by {by} in Needs You.")
    if not same_json(result.args, tool_input):
        verdict["updatedInput"] = result.args
    if notice := notice_of(result):
        verdict["additionalContext"] = notice
    return verdict


def _ask(client: Client, tool_input: dict[str, Any], call_id: str | None, deadline: Deadline) -> Verdict:
    questions = tool_input.get("questions")
    if not questions:
        raise ValueError("AskUserQuestion came with no questions")
    posted = client.submit_batch(
        [
            {**_question(each), "key": call_id and f"{call_id}:{number}", "timeout": _expiry(deadline)}
            for number, each in enumerate(questions)
        ]
    )
    results = client.wait_all(posted, max_wait=deadline.left)
    if not all(result.answered for result in results):
        # The answers that did come reach the model all the same.
        told = [
            f"{each['question']} {_why_not(result)}" for each, result in zip(questions, results, strict=True)
        ]
        return _deny("\n".join(told))
    answers = {
        each["question"]: ", ".join(result.answer) if isinstance(result.answer, list) else result.answer
        for each, result in zip(questions, results, strict=True)
    }
    verdict = {**_allow("Answered in Needs You."), "updatedInput": {**tool_input, "answers": answers}}
    if comments := [result.comment for result in results if result.comment]:
        verdict["additionalContext"] = "\n".join(f"The reviewer added: {each}" for each in comments)
    return verdict


def _question(question: dict[str, Any]) -> dict[str, Any]:
    choices = {each["label"]: each.get("description") for each in question.get("options") or []}
    return {
        "question": question["question"],
        "options": list(choices) or None,
        "multiple": bool(choices and question.get("multiSelect")) or None,
        # Claude Code's own dialog always offers "Other", so the model never lists it.
        "allow_other": bool(choices) or None,
        "context": {label: meaning for label, meaning in choices.items() if meaning} or None,
    }


def _why_not(result: Result) -> str:
    return "Nobody decided in time, so it was not run." if result.status == "withdrawn" else result.message


def _allow(reason: str) -> Verdict:
    return {"permissionDecision": "allow", "permissionDecisionReason": reason}


def _deny(reason: str) -> Verdict:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}
