"""`hitl-agent`: Needs You for shell scripts, Claude Code and MCP servers."""

from __future__ import annotations

import argparse
import logging
import signal
import sys
from collections.abc import Sequence
from types import FrameType
from typing import NoReturn

from ..errors import HitlError, NotApproved, Unreachable
from . import ask, claude_hook, doctor, flags, mcp_proxy, notify, run
from .common import MISCONFIGURED, REFUSED, UNREACHABLE, say

EPILOG = f"""\
Reads HITL_URL, HITL_TOKEN and HITL_SESSION.

exit codes:
  0    approved or answered (`run` exits with the code of its command)
  {REFUSED}   not approved: rejected, blocked, expired, done by hand, or already run
  {UNREACHABLE}   the server could not be reached
  {MISCONFIGURED}   the address, the token or the request is wrong
  2    an option is mistyped
"""


class _HookParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        claude_hook.deny_bad_options(message)


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    parser = (_HookParser if claude_hook.owes_a_verdict(words) else argparse.ArgumentParser)(
        prog="hitl-agent",
        description=__doc__,
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (run, ask, flags, notify, claude_hook, mcp_proxy, doctor):
        module.register(commands)
    options = parser.parse_args(words)
    logging.basicConfig(format="hitl-agent: %(message)s")
    # As exceptions, these let a waiting request be withdrawn on the way out.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), _leave)
    try:
        code: int = options.main(options)
    except HitlError as error:
        say(str(error))
        return {NotApproved: REFUSED, Unreachable: UNREACHABLE}.get(type(error), MISCONFIGURED)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return code


def _leave(number: int, _: FrameType | None) -> None:
    sys.exit(128 + number)
