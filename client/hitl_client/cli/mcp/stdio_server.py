"""An MCP server that is a child process, spoken to in lines."""

from __future__ import annotations

import asyncio
import contextlib
import os
from collections.abc import Callable, Sequence

from .link import SECONDS_TO_STOP
from .messages import Message, line_of

# A tool's result is one line, however large.
LONGEST_LINE = 2**30


class StdioServer:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        self._process, self._input, self._output = process, process.stdin, process.stdout

    @classmethod
    async def start(cls, command: Sequence[str]) -> StdioServer:
        process = await asyncio.create_subprocess_exec(
            *command,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            limit=LONGEST_LINE,
            # The server has no business asking in the agent's name.
            env={name: value for name, value in os.environ.items() if name != "HITL_TOKEN"},
        )
        return cls(process)

    def send(self, message: Message, input_schema: Message | None = None) -> None:
        self._input.write(line_of(message))

    async def listen(self, hear: Callable[[bytes], None]) -> None:
        async for line in self._output:
            hear(line)

    async def stop(self, listening: asyncio.Task[None]) -> int:
        """As MCP asks: its input is closed, then it is told to end, then it is ended."""
        self._input.close()
        gone = {listening, asyncio.create_task(self._process.wait())}
        for insist in (self._process.terminate, self._process.kill, None):
            _, waiting = await asyncio.wait(gone, timeout=SECONDS_TO_STOP)
            if not waiting or insist is None:
                break
            with contextlib.suppress(ProcessLookupError):
                insist()
        return max(self._process.returncode or 0, 0)
