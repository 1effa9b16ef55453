"""What an OpenAI agent's model said beside a call. The SDK shows that to hooks, but not to tools."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from typing import Any

from agents import Agent, AgentHooks, ItemHelpers, ModelResponse, RunContextWrapper
from agents.tool_context import ToolContext

# The latest response of each agent in each run under way. A run's contexts all share one `usage`.
_latest: dict[int, dict[int, ModelResponse]] = {}


class NeedsYouHooks(AgentHooks[Any]):
    """As an agent's `hooks`, lets its guarded tools show the reviewer what the model said."""

    async def on_llm_end(
        self, context: RunContextWrapper[Any], agent: Agent[Any], response: ModelResponse
    ) -> None:
        run = id(context.usage)
        if run not in _latest:
            _latest[run] = {}
            weakref.finalize(context.usage, _latest.pop, run)
        _latest[run][id(agent)] = response


def heard(context: ToolContext[Any]) -> str | None:
    """What the hooks heard beside this call, if the agent has them."""
    response = _latest.get(id(context.usage), {}).get(id(context.agent))
    return said_beside(context.tool_call_id, [response] if response else [])


def said_beside(call_id: str, responses: Sequence[ModelResponse]) -> str | None:
    for response in reversed(responses):
        if any(getattr(item, "call_id", None) == call_id for item in response.output):
            return "\n\n".join(filter(None, map(ItemHelpers.extract_text, response.output)))
    return None
