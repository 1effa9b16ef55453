"""The command lines of `hitl-agent hook` and `hitl-agent claude-hook`."""

from __future__ import annotations

import argparse
import os

from ..._command_line import add_retry_for, add_tool_risks
from ..agents import AGENTS

SHORTEST_LIMIT = 5
# A timer of more than 24 days fires at once in JavaScript, and a hook that times out lets the call go on.
LONGEST_LIMIT = 7 * 86400
# For new settings. Those that name no limit rely on the agents' own default.
LONG_LIMIT = 8 * 3600
DEFAULT_LIMIT = 600
RETRY_SECONDS = 20


def add_gate_options(parser: argparse.ArgumentParser) -> None:
    """What `connect` takes and hands on to the hook."""
    parser.add_argument(
        "--time-limit",
        type=_time_limit,
        metavar="TIME",
        help="how long a call may wait for a person: seconds, or as in 30m or 12h (new settings: 8h)",
    )
    parser.add_argument(
        "--answer-prompts",
        action=argparse.BooleanOptionalAction,
        help="what the policy lets through skips the agent's own permission prompt",
    )
    parser.add_argument(
        "--folder",
        action="append",
        default=[],
        type=lambda text: os.path.abspath(os.path.expanduser(text)),
        help="one that belongs to the project, beside its repository; may be repeated",
    )
    add_tool_risks(parser)
    add_retry_for(parser, default=RETRY_SECONDS)


def add_run_options(parser: argparse.ArgumentParser) -> None:
    """What `connect` takes and hands on to the hook that watches."""
    parser.add_argument(
        "--send-prompts",
        action=argparse.BooleanOptionalAction,
        help="show your prompts in Needs You, as each run's task (new settings: yes)",
    )
    parser.add_argument(
        "--listen",
        action=argparse.BooleanOptionalAction,
        help="a message from Needs You makes an idle agent go on (new settings: no)",
    )


def run_words(options: argparse.Namespace) -> list[str]:
    """The options of `add_run_options`. Settings that name neither send no prompts: nobody agreed to that."""
    prompts = "--no-send-prompts" if options.send_prompts is False else "--send-prompts"
    return [prompts, "--listen"] if options.listen else [prompts]


def time_words(options: argparse.Namespace) -> list[str]:
    retry_for = RETRY_SECONDS if options.retry_for is None else options.retry_for
    return ["--time-limit", str(options.time_limit or LONG_LIMIT), "--retry-for", f"{retry_for:g}"]


def gate_words(options: argparse.Namespace) -> list[str]:
    """The options of `add_gate_options`, as new settings spell them."""
    words = time_words(options)
    if options.answer_prompts:
        words.append("--answer-prompts")
    for folder in options.folder:
        words += ["--folder", folder]
    for tool, risk in options.risk:
        words += ["--risk", f"{tool}={risk}"]
    return words


def add_hook(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", choices=AGENTS)
    parser.add_argument("--credentials", metavar="FILE", help="default: HITL_URL and HITL_TOKEN")
    parser.add_argument("--watch", action="store_true", help="handle the events that decide no tool call")
    parser.add_argument("--no-flags", action="store_true", help="raise no flag when the agent waits")
    parser.add_argument("--event", help="the event's name, for an agent that leaves it out")
    add_run_options(parser)
    _add_hook_options(parser)
    parser.set_defaults(reports_outcomes=True)


def add_claude_hook(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--print-settings", action="store_true", help="print what to paste into settings.json"
    )
    _add_hook_options(parser)
    parser.set_defaults(agent="claude", credentials=None, watch=False, event=None, reports_outcomes=False)


def _add_hook_options(parser: argparse.ArgumentParser) -> None:
    add_gate_options(parser)
    # It changes nothing. Release 0.2 wrote it into settings, and an unknown option refuses every call.
    parser.add_argument("--server-rates", action="store_true", help=argparse.SUPPRESS)


def _time_limit(text: str) -> int:
    text = text.strip().lower()
    unit = {"s": 1, "m": 60, "h": 3600, "d": 86400}.get(text[-1:])
    number = text[:-1].strip() if unit else text
    if not number.isdecimal() or int(number) * (unit or 1) < SHORTEST_LIMIT:
        raise argparse.ArgumentTypeError(
            f"give whole seconds, at least {SHORTEST_LIMIT}, or such as 30m or 8h"
        )
    return int(number) * (unit or 1)
