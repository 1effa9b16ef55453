"""`hitl-agent mcp-proxy`: start a stdio MCP server, and carry the lines between it and its client."""

from __future__ import annotations

import argparse
import asyncio
import contextlib
import os
import signal
import sys
import threading
import uuid
from collections.abc import Callable

from .._gate import Gate
from ..client import AsyncClient
from .common import Commands, add_tool_risks, add_waiting, say
from .mcp_relay import Relay
from .workspace import add_workspace

CANNOT_START = 127
# A tool's result is one line, however large.
LONGEST_LINE = 2**30
SECONDS_TO_STOP = 2


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "mcp-proxy",
        help="stand in front of a stdio MCP server",
        usage="%(prog)s [options] -- SERVER COMMAND...",
    )
    add_tool_risks(parser)
    add_workspace(parser, default="the first of the MCP client's roots")
    add_waiting(parser)
    parser.add_argument("command", nargs="+", metavar="SERVER COMMAND")
    parser.set_defaults(main=lambda options: asyncio.run(_serve(options)))


async def _serve(options: argparse.Namespace) -> int:
    session = options.session or os.environ.get("HITL_SESSION") or f"mcp-{uuid.uuid4().hex[:8]}"
    async with AsyncClient(session=session, retry_for=options.retry_for) as client:
        try:
            server = await asyncio.create_subprocess_exec(
                *options.command,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                limit=LONGEST_LINE,
                # The server has no business asking in the agent's name.
                env={name: value for name, value in os.environ.items() if name != "HITL_TOKEN"},
            )
        except OSError as error:
            say(f"The MCP server could not be started: {error}")
            return CANNOT_START
        gate = Gate(client, risk=dict(options.risk), timeout=options.timeout)
        return await _carry(server, gate, options.workspace)


async def _carry(server: asyncio.subprocess.Process, gate: Gate, workspace: dict[str, str] | None) -> int:
    assert server.stdin and server.stdout
    loop = asyncio.get_running_loop()
    finished = asyncio.Event()

    def to_client(line: bytes) -> None:
        try:
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()
        except OSError:
            finished.set()

    relay = Relay(gate, to_client, server.stdin.write, workspace)

    async def read_server(lines: asyncio.StreamReader) -> None:
        try:
            async for line in lines:
                relay.from_server(line)
        finally:
            finished.set()

    def read_client(deliver: Callable[..., object]) -> None:
        # A reader of its own: Python cannot shut down while a thread holds the lock of `sys.stdin`.
        with contextlib.suppress(RuntimeError), open(sys.stdin.fileno(), "rb", closefd=False) as lines:
            for line in lines:
                deliver(relay.from_client, line)
            deliver(finished.set)

    with contextlib.suppress(NotImplementedError):
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, finished.set)
    reading = asyncio.create_task(read_server(server.stdout))
    threading.Thread(target=read_client, args=[loop.call_soon_threadsafe], daemon=True).start()
    try:
        await finished.wait()
    finally:
        await relay.withdraw_held()
        server.stdin.close()
        await _stop(server, reading)
        await relay.finish()
    return max(server.returncode or 0, 0)


async def _stop(server: asyncio.subprocess.Process, reading: asyncio.Task[None]) -> None:
    """As MCP asks: its input is closed, then it is told to end, then it is ended."""
    gone = {reading, asyncio.create_task(server.wait())}
    for insist in (server.terminate, server.kill, None):
        _, waiting = await asyncio.wait(gone, timeout=SECONDS_TO_STOP)
        if not waiting or insist is None:
            return
        with contextlib.suppress(ProcessLookupError):
            insist()
