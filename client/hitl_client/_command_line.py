"""What the commands share: exit codes, options, and how they speak.

The hook imports this before every tool call, so it imports nothing slow, not even `typing`.
"""

from __future__ import annotations

import argparse
import math
import signal
import sys

from ._rating import RISKS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import TypeAlias

    from .client import Client

    Commands: TypeAlias = argparse._SubParsersAction[argparse.ArgumentParser]
else:
    Commands = object

# From sysexits.h, which few commands use: those of `run` can be told from its command's own.
UNREACHABLE = 69
REFUSED = 77
MISCONFIGURED = 78


def say(text: str) -> None:
    """Print on standard error. Standard output belongs to the answer, the command or the protocol."""
    print(f"hitl-agent: {text}", file=sys.stderr, flush=True)


def exit_on_signals() -> None:
    """Turn SIGTERM and SIGHUP into exceptions, so that a waiting request is withdrawn on the way out."""
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))


def seconds(text: str) -> float:
    value = float(text)
    if not 0 <= value < math.inf:
        raise ValueError(text)
    return value


def tool_risk(text: str) -> tuple[str, str]:
    tool, _, risk = text.rpartition("=")
    if not tool or risk not in RISKS:
        raise argparse.ArgumentTypeError(f"{text!r} is not TOOL=RISK with a risk of {', '.join(RISKS)}")
    return tool, risk


def add_tool_risks(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--risk",
        type=tool_risk,
        action="append",
        default=[],
        metavar="TOOL=RISK",
        help="rate a tool yourself; TOOL may be a glob; may be repeated",
    )


def add_retry_for(parser: argparse.ArgumentParser, default: float = 60) -> None:
    parser.add_argument(
        "--retry-for",
        type=seconds,
        default=default,
        metavar="SECONDS",
        help=f"how long to keep trying a server that is down (default: {default:g})",
    )


def add_session(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--session", help="the name of this run (default: HITL_SESSION)")


def add_task(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--task", metavar="TEXT", help="what this run was asked to do, for the reviewer")


def say_messages(messages: Iterable[Mapping[str, str]]) -> None:
    for each in messages:
        say(f"A message from {each['from']}: {each['text']}")


def add_strict(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--strict", action="store_true", help="on failure, exit with an error code instead of 0"
    )


def add_waiting(parser: argparse.ArgumentParser) -> None:
    add_session(parser)
    parser.add_argument(
        "--timeout", type=int, metavar="SECONDS", help="when a request expires (default: by policy)"
    )
    add_retry_for(parser)


def client_for(options: argparse.Namespace) -> Client:
    """The client for a command that waits. It says so, or the command would seem to hang."""
    from ._exchange import log
    from .client import Client

    log.setLevel("INFO")
    return Client(session=options.session, retry_for=options.retry_for)
