"""Putting the hook into a coding agent's settings, and taking it out."""

from __future__ import annotations

import argparse
import json
import os
import re
import shlex
import sys
from dataclasses import asdict, dataclass
from importlib import resources
from itertools import pairwise
from pathlib import Path
from typing import Any

from ..errors import ConfigError
from ..machine.project import enclosing_project
from . import agents, entries
from .agents.base import CodingAgent, EventType
from .files import JsonFile, TextFile
from .hook.options import LONG_LIMIT, gate_words, run_words, time_words
from .hook.start import BLOCK, WAKE

Json = dict[str, Any]

# A program that is missing or cannot start exits with a code that lets the call go on, and so, in Codex,
# does a refusal without a reason.
REFUSE = f"{{ echo 'The Needs You hook failed, so the tool was not run.' >&2; exit {BLOCK}; }}"
WAKE_OR_IGNORE = f"[ $? != {WAKE} ] || exit {BLOCK}"
# For an event that decides no call, unless it listens. The agent waits for it.
WATCH_SECONDS = 20
PLUGIN_HOOKS = re.compile(r"^const HOOKS = (\{.*\});$", re.M)


@dataclass(frozen=True)
class Hook:
    command: list[str]
    seconds: int
    listening_seconds: int = 0  # for the events at which it waits for a message


def gate_hook(words: list[str], options: argparse.Namespace) -> Hook:
    """It names the choices of the other hook too, so that connecting again finds them all in one place."""
    choices = [*gate_words(options), *(run_words(options) if "listen" in options else [])]
    return Hook([_program(), *words, *choices], options.time_limit or LONG_LIMIT)


def watch_hook(words: list[str], options: argparse.Namespace) -> Hook:
    no_flags = ["--no-flags"] if options.no_flags else []
    limit = options.time_limit or LONG_LIMIT
    choices = [*no_flags, *time_words(options), *run_words(options)]
    return Hook([_program(), *words, "--watch", *choices], WATCH_SECONDS, limit if options.listen else 0)


def _program() -> str:
    return os.path.abspath(sys.argv[0])


def entries_for(agent: CodingAgent, gate: Hook, watch: Hook | None) -> dict[str, list[Json]]:
    """What goes under `hooks`."""
    listed = {}
    for name, event_type in agent.events.items():
        hook, on_failure = (gate, REFUSE) if event_type is EventType.BEFORE_TOOL else (watch, "true")
        if hook:
            words = hook.command if agent.events_carry_their_name else [*hook.command, "--event", name]
            seconds, more = hook.seconds, {}
            if hook.listening_seconds and event_type in agent.listening_events:
                seconds, more, on_failure = hook.listening_seconds, agent.listening_settings, WAKE_OR_IGNORE
            # Cursor appends the event as a here-document, which only a group passes on to its first command.
            command = f"{{ {shlex.join(words)} || {on_failure}; }}"
            listed[name] = [agent.entry(event_type, command, seconds, **more)]
    return listed


class _HoldsTheHook:
    gate_command: list[str]  # empty if it does not

    @property
    def gate_words(self) -> list[str]:
        """What the deciding hook gives `hitl-agent`."""
        return self.gate_command[1:]

    @property
    def credentials(self) -> Path | None:
        """None for a hook that reads HITL_URL and HITL_TOKEN."""
        named = (value for option, value in pairwise(self.gate_words) if option == "--credentials")
        return next((Path(os.path.expanduser(path)) for path in named), None)


class JsonSettings(_HoldsTheHook, JsonFile):
    """Settings that list hooks by event, among whatever else the user keeps there."""

    def __init__(self, agent: CodingAgent, path: Path) -> None:
        super().__init__(path)
        if not isinstance(self.data.get("hooks", {}), dict):
            raise ConfigError(f"`hooks` in {path} must be an object. Nothing was changed.")
        self._agent = agent
        self.gate_command = entries.gate_command(agent, self.data)
        self.missing_events = entries.missing_events(agent, self.data)
        self.switched_off = entries.switched_off(self.data)

    def with_hooks(self, gate: Hook, watch: Hook) -> str:
        """The file's text with these in place of any earlier hooks of ours."""
        rest = entries.without_ours(self.data)
        hooks = dict(rest.get("hooks", {}))
        for name, added in entries_for(self._agent, gate, watch).items():
            if not isinstance(hooks.get(name, []), list):
                raise ConfigError(
                    f"Each event under `hooks` in {self.path} must be a list. Nothing was changed."
                )
            hooks[name] = [*hooks.get(name, []), *added]
        return self.text_for({**self._agent.required_settings, **rest, "hooks": hooks})

    def without_hooks(self) -> str | None:
        rest = entries.without_ours(self.data)
        return self.text if rest == self.data else self.text_for(rest)


class Plugin(_HoldsTheHook, TextFile):
    """A plugin that is ours alone. One line of it says how to run the hook."""

    switched_off = False
    missing_events = ()

    def __init__(self, source: str, path: Path) -> None:
        super().__init__(path)
        self._source = resources.files(agents).joinpath(source).read_text(encoding="utf-8")
        self.gate_command = []
        if self.text is not None:
            try:
                self.gate_command = list(json.loads(PLUGIN_HOOKS.findall(self.text)[0])["gate"]["command"])
            except (LookupError, TypeError, ValueError) as error:
                raise ConfigError(
                    f"{path} is not the plugin that `connect` writes, so nothing was changed. Move it away."
                ) from error

    def with_hooks(self, gate: Hook, watch: Hook) -> str:
        hooks = json.dumps({"gate": asdict(gate), "watch": asdict(watch)})
        return PLUGIN_HOOKS.sub(lambda _: f"const HOOKS = {hooks};", self._source)

    def without_hooks(self) -> str | None:
        return None


Settings = JsonSettings | Plugin


def paths_here(agent: CodingAgent) -> list[Path]:
    """The user's own settings, and those of the project around the current folder."""
    return [Path(file) for file in agent.settings_files(enclosing_project())]


def read_settings(agent: CodingAgent, path: Path) -> Settings:
    return Plugin(agent.plugin, path) if agent.plugin else JsonSettings(agent, path)
