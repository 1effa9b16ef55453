"""The agents' side of Needs You: ask a person before acting, and fail closed.

The names are imported on first use: a coding agent's hook starts for every tool call, and needs none of them.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .client import AsyncClient, Client
    from .errors import ApiError, BadSignature, ConfigError, HitlError, NotApproved, Unreachable
    from .result import Result

__all__ = [
    "ApiError",
    "AsyncClient",
    "BadSignature",
    "Client",
    "ConfigError",
    "HitlError",
    "NotApproved",
    "Result",
    "Unreachable",
]

if not TYPE_CHECKING:
    _MODULES = ("result", "errors", "options", "client")

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name in _MODULES:
            return import_module(f"{__name__}.{name}")
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        modules = map(__getattr__, _MODULES)
        globals()[name] = next(getattr(each, name) for each in modules if hasattr(each, name))
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
