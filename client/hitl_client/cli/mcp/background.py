"""Work that goes on beside the proxy's reading of lines."""

from __future__ import annotations

import asyncio
from collections.abc import Coroutine
from typing import Any


class RunningTasks(set[asyncio.Task[None]]):
    """The tasks under way. The event loop itself would let one that nobody holds be collected."""

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self.add(task)
        task.add_done_callback(self.discard)
        return task
