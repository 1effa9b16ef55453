"""`hitl-agent connect` and `disconnect`: put the hook into a coding agent's settings, and take it out."""

from __future__ import annotations

import argparse
import contextlib
import getpass
import hashlib
import json
import math
import os
import sys
from collections.abc import Callable
from pathlib import Path

from .. import _doctor
from .._command_line import Commands, say
from .._connection import checked_url
from ..client import Client
from ..errors import ApiError, ConfigError
from ..machine.project import enclosing_project, guessed_workspace
from . import device_flow, managed, registration
from .agents import AGENTS
from .agents.base import CodingAgent
from .files import JsonFile, credentials_folder
from .hook import options as hook_options
from .hook.retrying import RetryingClient
from .settings import Settings, entries_for, gate_hook, paths_here, read_settings, watch_hook

RATING_NOTE = (
    'The server rates the calls if its Agents page marks this agent as "coding" (`rate` under [inspection]). '
    "If not, every call will wait for a person."
)


def register(commands: Commands) -> None:
    connecting = commands.add_parser("connect", help=f"connect a coding agent: {', '.join(AGENTS)}")
    leaving = commands.add_parser("disconnect", help="undo `connect`")
    for parser, main in ((connecting, connect), (leaving, disconnect)):
        parser.add_argument("agent", type=str.lower, choices=AGENTS)
        parser.add_argument("--project", action="store_true", help="this project's settings, not your own")
        parser.add_argument("--dry-run", action="store_true", help="show the change, and make none")
        parser.set_defaults(main=_naming_file_errors(main))
    connecting.add_argument("--url", help="default: HITL_URL, or the address that was connected before")
    connecting.add_argument(
        "--token", help="an agent's token, or - to type it (default: HITL_TOKEN, the saved one, or sign in)"
    )
    connecting.add_argument(
        "--print-managed", action="store_true", help="print settings for all of a machine's users"
    )
    connecting.add_argument("--no-flags", action="store_true", help="raise no flag when the agent waits")
    hook_options.add_gate_options(connecting)
    hook_options.add_run_options(connecting)
    connecting.set_defaults(retry_for=None)  # so that an earlier choice can be told from a new one

    # `hook.start` runs these two before they get here. They are listed for their help.
    hook_options.add_hook(commands.add_parser("hook", help="what a connected coding agent runs"))
    parser = commands.add_parser("claude-hook", help="a PreToolUse hook for Claude Code, set up by hand")
    hook_options.add_claude_hook(parser)
    parser.set_defaults(main=print_settings)


def _naming_file_errors(main: Callable[[argparse.Namespace], int]) -> Callable[[argparse.Namespace], int]:
    def run(options: argparse.Namespace) -> int:
        try:
            return main(options)
        except OSError as error:
            raise ConfigError(f"A file could not be read or written: {error}") from error

    return run


def print_settings(options: argparse.Namespace) -> int:
    """Claude Code's settings for a hook that reads HITL_URL and HITL_TOKEN, and only decides."""
    _check_time_limit(options)
    hooks = entries_for(AGENTS["claude"], gate_hook(["claude-hook"], options), watch=None)
    print(json.dumps({"hooks": hooks}, indent=2))
    say(RATING_NOTE)
    return 0


def connect(options: argparse.Namespace) -> int:
    _check_time_limit(options)
    agent = AGENTS[options.agent]
    if options.print_managed:
        say(f"Merge this into {managed.print_settings(agent, options)} on each machine.")
        return 0
    settings, saved = _managed_files(agent) or _files(agent, options.project)
    _refuse_a_second_hook(agent, settings)
    _refuse_inside_project(saved.path)
    url, token = _address_and_token(options, saved)
    if token:
        _check_token(agent, url, token)
    _keep_earlier_choices(options, settings.gate_words)
    _ask_about_prompts(agent, options)

    words = ["hook", agent.name, "--credentials", str(saved.path)]
    text = settings.with_hooks(gate_hook(words, options), watch_hook(words, options))
    if not (token or options.dry_run):  # last, so that no fault in the settings leaves a token unused
        token = device_flow.join(url, agent.name)
        _check_token(agent, url, token)
    print(settings.difference(text) or f"{settings.path} already has the hook.")
    if options.dry_run:
        print("Nothing was changed.")
        return 0
    before = _text_without_hook(settings, saved) if saved.text else settings.text
    record = {"url": url, "token": token, "before": before, "after": _digest(text)}
    record |= {"settings": str(settings.path), "version": registration.client_version()}
    saved.write(saved.text_for(record), private=True)
    settings.write(text)
    if saved.data.get("token") != token:
        registration.sign_off(saved.data, agent.name)

    print(f"The address and the token are in {saved.path}, which only you can read.")
    _say_what_follows(agent, settings, options)
    if trouble := registration.announce(url, token, agent.name):
        print(f"Warning: {trouble}")
    return 0


def _say_what_follows(agent: CodingAgent, settings: Settings, options: argparse.Namespace) -> None:
    if isinstance(settings, managed.ManagedSettings):
        print(f"{agent.title} is connected. Its hook is managed, so options given here do not change it.")
    else:
        print(f"{agent.title} is connected {'in this project' if options.project else agent.reach}.")
        if agent.policy_answers_prompts and not options.answer_prompts:
            print("What the policy lets through still meets its own prompts; --answer-prompts changes that.")
    _say_what_is_shared(read_settings(agent, settings.path).gate_words)
    if settings.switched_off:
        print(f"Warning: {settings.path} switches all hooks off. Until you change that, nobody is asked.")
    print(agent.after_connecting)


def _say_what_is_shared(words: list[str]) -> None:
    if "--send-prompts" in words:
        print("Your prompts are sent to Needs You, as each run's task. --no-send-prompts leaves them out.")
    else:
        print("Your prompts are not sent to Needs You.")
    if "--listen" in words:
        print("A message from its owner, or from a reviewer if it has none, now sets an idle agent to work.")
    else:
        print("To answer an idle agent from Needs You, as from a phone, connect again with --listen.")


def disconnect(options: argparse.Namespace) -> int:
    agent = AGENTS[options.agent]
    settings, saved = _files(agent, options.project)
    if not (settings.gate_words or saved.text or options.project):
        settings, saved = _managed_files(agent) or (settings, saved)
    text = _text_without_hook(settings, saved)
    is_managed = isinstance(settings, managed.ManagedSettings)
    if text == settings.text and saved.text is None and not is_managed:
        other = "Without --project" if options.project else "With --project, in a project,"
        print(f"{settings.path} has no hook of Needs You. {other} it looks at the other settings.")
        return 0
    print(settings.difference(text))
    if options.dry_run:
        print("Nothing was changed.")
        return 0
    settings.write(text)
    saved.write(None)
    if is_managed:
        print(f"The managed hook in {settings.path} stays, and refuses every call until you connect again.")
    elif read_settings(agent, settings.path).gate_words:
        print("The hook that you had before `connect` is back. Disconnect again to remove that too.")
    else:
        print(f"{agent.title} is disconnected once you start it anew.")
    print(registration.sign_off(saved.data, agent.name))
    return 0


def _check_time_limit(options: argparse.Namespace) -> None:
    if (options.time_limit or 0) > hook_options.LONGEST_LIMIT:
        raise ConfigError("--time-limit can be at most 7 days.")


def _files(agent: CodingAgent, for_project: bool) -> tuple[Settings, JsonFile]:
    """The agent's settings, and the private file that goes with them."""
    project = enclosing_project() if for_project else None
    if project and not guessed_workspace(project):
        raise ConfigError(f"{project} is not a project. Go to one, or leave --project out.")
    path = Path(project, agent.project_files[0]) if project else Path(agent.user_file()).absolute()
    settings = read_settings(agent, path)
    return settings, JsonFile(credentials_folder() / f"{agent.name}-{_digest(str(settings.path))[:8]}.json")


def _managed_files(agent: CodingAgent) -> tuple[Settings, JsonFile] | None:
    settings = managed.find(agent)
    return (settings, JsonFile(settings.credentials)) if settings and settings.credentials else None


def _refuse_a_second_hook(agent: CodingAgent, settings: Settings) -> None:
    """The agent would run both, and an approval can be spent only once."""
    for path in paths_here(agent):
        try:
            hooked = read_settings(agent, path).gate_words
        except ConfigError:
            continue
        if hooked and path.resolve() != settings.path.resolve():
            raise ConfigError(
                f"{path} has a hook of Needs You already, and with two each call would come twice. "
                f"Take that one out first, by hand or with `hitl-agent disconnect {agent.name} [--project]`."
            )


def _check_token(agent: CodingAgent, url: str, token: str) -> None:
    with Client(url, token, retry_for=0) as client:
        _doctor.check(client, "--url", "that token", "Without --token and HITL_TOKEN, `connect` gets one.")
    # Every server refuses a post with no tool, and stores nothing. An old one names `client` as a fault.
    with contextlib.suppress(ApiError):
        RetryingClient(url, token, until=math.inf).post({"client": agent.name})


def _refuse_inside_project(credentials: Path) -> None:
    project = Path(enclosing_project()).resolve()
    is_repository = (project / ".git").exists() and guessed_workspace(str(project))
    if is_repository and credentials.resolve().is_relative_to(project):
        raise ConfigError(
            f"The token would be kept in {credentials}, inside this project. "
            "Set XDG_CONFIG_HOME to a folder outside it."
        )


def _address_and_token(options: argparse.Namespace, saved: JsonFile) -> tuple[str, str]:
    """With no token, the user must sign in."""
    url = options.url or os.environ.get("HITL_URL") or saved.data.get("url")
    if not url:
        raise ConfigError("Give the address of Needs You, as in --url http://127.0.0.1:8000.")
    url = checked_url(url, "--url" if options.url else "HITL_URL")
    if options.token is not None:
        typed = options.token if options.token != "-" else _read_token()
        if not typed.strip():  # as from a command that failed: a script must not be left waiting for a person
            raise ConfigError("--token is empty. Leave it out to sign in through the browser.")
        return url, typed.strip()
    if token := os.environ.get("HITL_TOKEN", "").strip():
        return url, token
    # A saved token goes only to the server that it is for.
    token = saved.data.get("token", "") if url == saved.data.get("url") else ""
    return url, "" if token and registration.is_refused(url, token) else token


def _read_token() -> str:
    return getpass.getpass("The agent's token: ") if sys.stdin.isatty() else sys.stdin.readline()


def _keep_earlier_choices(options: argparse.Namespace, earlier: list[str]) -> None:
    """Connecting again, as for a new token, keeps what this command line does not name."""
    parser = argparse.ArgumentParser(exit_on_error=False, add_help=False, allow_abbrev=False)
    hook_options.add_gate_options(parser)
    hook_options.add_run_options(parser)
    try:
        before, _ = parser.parse_known_args(earlier)
    except argparse.ArgumentError as error:
        raise ConfigError(
            f"The hook that is there has a mistyped option; disconnect first. {error}"
        ) from error
    choices = ["risk", "folder", "retry_for", "send_prompts", "listen"]
    if earlier[:1] == ["hook"]:  # and not a `claude-hook` that was set up by hand
        before.answer_prompts = bool(before.answer_prompts)
        choices += ["time_limit", "answer_prompts"]
    for choice in choices:
        if getattr(options, choice) in (None, []):
            setattr(options, choice, getattr(before, choice))


def _ask_about_prompts(agent: CodingAgent, options: argparse.Namespace) -> None:
    if options.answer_prompts is None and agent.policy_answers_prompts and sys.stdin.isatty():
        print("Shall Needs You answer the agent's own permission prompts for what its policy lets through?")
        answer = input("Say yes if you leave it alone. [y/N] ")
        options.answer_prompts = answer.strip().lower() in ("y", "yes")


def _text_without_hook(settings: Settings, saved: JsonFile) -> str | None:
    """The file to the letter as it was before, unless it has been changed since."""
    if settings.text is not None and saved.data.get("after") == _digest(settings.text):
        before: str | None = saved.data.get("before")
        return before
    return settings.without_hooks()


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()
