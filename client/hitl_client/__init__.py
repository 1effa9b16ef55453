"""The agents' side of Needs You: ask a person before acting, and fail closed."""

from .client import AsyncClient, Client
from .errors import ApiError, ConfigError, HitlError, NotApproved, Unreachable
from .result import Result

__all__ = [
    "ApiError",
    "AsyncClient",
    "Client",
    "ConfigError",
    "HitlError",
    "NotApproved",
    "Result",
    "Unreachable",
]
