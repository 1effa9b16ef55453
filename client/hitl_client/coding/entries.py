"""Finding the hook among the entries of a coding agent's settings."""

from __future__ import annotations

import contextlib
import json
import os
import shlex

from .agents.base import CodingAgent, EventType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .agents.base import Json

PROGRAM = "hitl-agent"


def is_connected(agent: CodingAgent, project: str | None) -> bool:
    """Whether the agent's own settings have it run the hook in this project."""
    for path in agent.settings_files(project):
        with contextlib.suppress(OSError, ValueError, AttributeError), open(path, "rb") as file:
            settings = json.load(file)
            is_loaded = agent.required_settings.items() <= settings.items() and not switched_off(settings)
            if is_loaded and gate_command(agent, settings):
                return True
    return False


def gate_command(agent: CodingAgent, settings: Json) -> list[str]:
    """The command, from `hitl-agent` on, of the deciding hook that these settings hold, if any."""
    for name, entries in settings.get("hooks", {}).items():
        if agent.events.get(name) is EventType.BEFORE_TOOL and isinstance(entries, list):
            for entry in entries:
                for handler in _group(entry) or [entry]:
                    if words := _our_words(handler):
                        return words
    return []


def without_ours(settings: Json) -> Json:
    """The settings less our handlers, and less whatever held nothing else."""
    hooks = {}
    for name, entries in settings.get("hooks", {}).items():
        if not entries or not isinstance(entries, list):
            hooks[name] = entries
        elif kept := _others(entries):
            hooks[name] = kept
    if hooks == settings.get("hooks", {}):
        return settings
    return {**settings, "hooks": hooks} if hooks else {k: v for k, v in settings.items() if k != "hooks"}


def missing_events(agent: CodingAgent, settings: Json) -> list[str]:
    """Those of the agent's events for which the settings do not run the hook."""
    listed = {
        name: entries for name, entries in settings.get("hooks", {}).items() if isinstance(entries, list)
    }
    return [name for name in agent.events if _others(listed.get(name, [])) == listed.get(name, [])]


def switched_off(settings: Json) -> bool:
    """Whether the settings say to run no hooks."""
    config = settings.get("hooksConfig")
    return bool(settings.get("disableAllHooks")) or (
        isinstance(config, dict) and config.get("enabled") is False
    )


def _others(entries: list[Json]) -> list[Json]:
    kept = []
    for entry in entries:
        if handlers := _group(entry):
            kept += [{**entry, "hooks": others}] if (others := _others(handlers)) else []
        elif not _our_words(entry):
            kept.append(entry)
    return kept


def _group(entry: object) -> list[Json]:
    """The handlers that an entry groups under a matcher. Cursor and Copilot list theirs bare."""
    handlers = entry.get("hooks") if isinstance(entry, dict) else None
    return handlers if isinstance(handlers, list) else []


def _our_words(handler: object) -> list[str]:
    """The handler's command from `hitl-agent` on; nothing unless it runs the hook."""
    command = handler.get("command") or handler.get("bash") if isinstance(handler, dict) else None
    try:
        words = shlex.split(str(command))
    except ValueError:
        return []
    words = words[: words.index("||")] if "||" in words else words
    starts = (at for at, word in enumerate(words) if os.path.basename(word) == PROGRAM)
    words = words[next(starts, len(words)) :]
    return words if words[1:2] in (["hook"], ["claude-hook"]) else []
