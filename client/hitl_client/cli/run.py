"""`hitl-agent run`: run a command only once it is approved."""

from __future__ import annotations

import argparse
import os
import shlex
import shutil
import signal
import subprocess

from .._command_line import Commands, add_task, add_waiting, client_for, say, say_messages
from .._gate import notice_of
from .._rating import RISKS
from .._waiting import authorise
from .._workspace import add_workspace
from ..machine.project import enclosing_project, guessed_workspace
from ..machine.review import Review
from ..options import ActionOptions

CANNOT_START = 126
NOT_FOUND = 127

SCHEMA = {
    "type": "object",
    "properties": {"command": {"type": "string", "minLength": 1}, "cwd": {"type": "string", "minLength": 1}},
    "required": ["command", "cwd"],
    "additionalProperties": False,
}


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "run", help="run a command only once it is approved", usage="%(prog)s [options] -- COMMAND..."
    )
    parser.add_argument(
        "--risk", choices=RISKS, help="default: unrated, which leaves the rating to the server"
    )
    add_workspace(parser, default="the repository around the current folder, or that folder")
    parser.add_argument("--tool", default="shell", help="the name that rules match (default: %(default)s)")
    parser.add_argument("--summary", help="one line for the reviewer")
    parser.add_argument(
        "--key", help="with the same key, a second run resumes the wait and never repeats the command"
    )
    add_task(parser)
    add_waiting(parser)
    parser.add_argument("command", nargs="+", metavar="COMMAND")
    parser.set_defaults(main=main)


def main(options: argparse.Namespace) -> int:
    if not shutil.which(options.command[0]):
        say(f"{options.command[0]}: command not found, so nobody was asked.")
        return NOT_FOUND
    client = client_for(options)
    proposed = shlex.join(options.command)
    workspace = options.workspace or guessed_workspace(enclosing_project())
    key = options.key or os.urandom(16).hex()
    review = Review(workspace, client._defaults.session or key) if workspace else None
    fields: ActionOptions = {
        "args_schema": SCHEMA,
        "risk": options.risk,
        "workspace": workspace,
        "summary": options.summary,
        "task": options.task,
        "key": key,
        "timeout": options.timeout,
    }
    args = {"command": proposed, "cwd": os.getcwd()}
    try:
        asking = authorise(client._defaults, options.tool, args, review=review, **fields)
        result = client._connection.run(asking)
        if notice := notice_of(result):
            say(notice)
        say_messages(result.messages)
        approved = result.args["command"]
        # A reviewer writes shell. Split into words, `rm a && echo b` would remove `echo` and `b` as well.
        code, detail = _execute(options.command if approved == proposed else approved, result.args["cwd"])
    finally:
        if review:  # Also if it never ran, or what it was to write would pass for the run's own.
            review.journal.end(key)
    client.report(result, code == 0, detail)
    return code


def _execute(command: list[str] | str, cwd: str) -> tuple[int, str]:
    """The exit code, and a line about it."""
    try:
        # Descriptors stay open, as in a shell: the command may be reading `<(...)` or a make job server.
        child = subprocess.Popen(command, shell=isinstance(command, str), cwd=cwd, close_fds=False)
    except (OSError, ValueError) as error:
        say(f"The command could not be started: {error}")
        return CANNOT_START, f"could not be started: {error}"
    with child:
        signal.signal(signal.SIGTERM, lambda number, _: child.send_signal(number))
        # The terminal sends Ctrl-C to the command too, and a second one makes many programs quit uncleanly.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        status = child.wait()
    code = status if status >= 0 else 128 - status
    return code, f"exit code {code}"
