"""The events that decide no tool call: outcomes, prompts, stops, and Codex's prompt for what is approved."""

from __future__ import annotations

from ...machine.journal import Journal
from ...machine.project import branch_of
from ..agents.base import EventType, given, specific_output
from . import offline
from .listening import Listener, note_prompt
from .messages import is_a_message
from .notes import forget_old_notes
from .open_requests import OpenRequests
from .run import Run
from .stop_flag import StopFlag

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents.base import Json

# The server masks words before it shortens them, so it gets far more than it keeps.
LONGEST_WORDS = 100_000
WAITS = "has stopped and waits for you"


def observe(run: Run) -> Json | str | None:
    """Tell Needs You what happened. Returns what to print, or the words that wake the agent."""
    event_type = run.agent.type_of(run.event)
    if event_type is EventType.AFTER_TOOL:
        return _after_tool(run)
    OpenRequests(run).withdraw_abandoned()
    if event_type is EventType.PERMISSION_REQUEST:
        return _permission_request(run)
    if event_type is EventType.NOTIFICATION:
        return _notification(run)
    if run.is_subagent:  # Its turns are not the run's.
        return None
    if event_type is EventType.USER_PROMPT:
        return _prompt(run)
    if event_type in (EventType.STOP, EventType.STOP_FAILURE):
        return _stop(run, has_failed=event_type is EventType.STOP_FAILURE)
    if event_type is EventType.RESPONSE:
        run.notes.put("response", {"text": _sendable(run.event.get(run.agent.last_words))})
    elif event_type is EventType.INTERRUPT:
        _report(run, "idle")
        StopFlag(run).clear_if_raised()
    elif event_type is EventType.SESSION_END:
        _report(run, "ended")
        StopFlag(run).clear()
    return None


def _after_tool(run: Run) -> Json | None:
    note = run.calls.end()
    if key := note.get("key") or run.event.get("tool_use_id"):
        Journal(run.session).end(key)
    ok, detail = run.agent.outcome(run.event)
    if "request" in note:
        detail = detail and detail[:1000].encode(errors="replace").decode()
        run.outbox.add(f"requests/{note['request']}/outcome", {"ok": ok, "detail": detail})
    elif "offline" in note:
        run.tell_later(offline.ROUTE, {**note["offline"], "ok": ok})
    OpenRequests(run).withdraw_abandoned()
    StopFlag(run).clear_if_raised()
    return _with_context(run, note.get("notice"))


def _permission_request(run: Run) -> Json | None:
    """The prompt may be for another folder or for leaving the sandbox, which the policy was not shown."""
    if run.calls.about_to_run().get("by_a_person"):
        return specific_output(run.event["hook_event_name"], decision={"behavior": "allow"})
    _flag_permission(run)
    return None


def _notification(run: Run) -> Json | str | None:
    wants_permission = run.agent.notifications.get(run.event.get("notification_type", ""))
    if wants_permission:
        _flag_permission(run)
    elif wants_permission is not None:
        StopFlag(run).raise_it(WAITS, "warning", None)
    elif run.options.listen and run.agent.listens_in_background(run.event):
        turn = run.notes.take("idle")  # by one listener only
        return Listener(run, turn).wait() if turn else None
    return None


def _flag_permission(run: Run) -> None:
    body = run.event.get("message") or f"It wants to use {run.event.get('tool_name') or 'a tool'}."
    StopFlag(run).raise_it("asks for permission in its terminal", "warning", body)


def _prompt(run: Run) -> Json | None:
    prompt = _sendable(run.event.get("prompt"))
    is_typed = not (is_a_message(prompt) or run.agent.is_own_prompt(prompt))
    if is_typed:
        note_prompt(run)
    run.notes.remove("idle")
    _report(run, "working", task=prompt if is_typed and run.options.send_prompts else "")
    StopFlag(run).clear()
    return _with_context(run)


def _stop(run: Run, *, has_failed: bool) -> Json | str | None:
    event, options = run.event, run.options
    words = run.notes.take("response").get("text") or event.get(run.agent.last_words)
    if has_failed:
        words = words or event.get("error_details") or event.get("error")
    shares_words = options.send_prompts or not options.no_flags
    turn = _report(run, "idle", last_words=_sendable(words) if shares_words else "")
    listener = Listener(run, turn) if turn and options.listen and not has_failed else None
    if listener and (going_on := listener.hand_over()):
        return going_on
    # Every turn ends so, also with the user watching. It rises if the agent later says that nobody is.
    what, severity = ("has stopped on an error", "warning") if has_failed else (WAITS, "info")
    StopFlag(run).raise_it(what, severity, (turn or {}).get("last_words") or "")
    forget_old_notes()
    return listener.wait() if listener else None


def _report(run: Run, state: str, **said: str) -> Json | None:
    """The run's turn, if the server has answered."""
    if not run.session:
        return None
    workspace = run.workspace
    about = given(
        client=run.agent.name, workspace=workspace, branch=workspace and branch_of(workspace["root"])
    )
    return run.tell("sessions/report", {"session": run.session, "state": state, **about, **said})


def _with_context(run: Run, notice: str | None = None) -> Json | None:
    context = run.context(notice)
    return run.agent.add_context(run.event, context) if context else None


def _sendable(words: object) -> str:
    text, half = str(words or "").encode(errors="replace").decode(), LONGEST_WORDS // 2
    return text if len(text) <= LONGEST_WORDS else f"{text[:half]}\n…\n{text[-half:]}"
