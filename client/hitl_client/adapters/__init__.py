"""Adapters for agent frameworks. A framework is imported only when its adapter is first used.

Each one wraps the running of a tool instead of using the framework's own pause. Only there can the
claim, the edit and the outcome be tied to the call itself, however often a saved state is resumed.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._langchain import NeedsYouMiddleware as NeedsYouMiddleware
    from ._openai_agents import guard_tools as guard_tools
    from ._pydantic_ai import NeedsYouCapability as NeedsYouCapability

_EXTRAS = {
    "NeedsYouMiddleware": "langchain",
    "guard_tools": "openai-agents",
    "NeedsYouCapability": "pydantic-ai",
}


def __getattr__(name: str) -> Any:
    if name not in _EXTRAS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    extra = _EXTRAS[name]
    try:
        module = importlib.import_module(f"._{extra.replace('-', '_')}", __name__)
    except ImportError as error:
        raise ImportError(f"{name} needs the `{extra}` extra of hitl-client: {error}") from error
    return getattr(module, name)
