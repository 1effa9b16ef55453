"""The one error that the product raises on purpose."""

from collections.abc import Mapping
from typing import Literal

Code = Literal[
    "bad_json",
    "unauthorized",
    "forbidden",
    "confirmation_needed",
    "not_found",
    "method_not_allowed",
    "key_conflict",
    "already_decided",
    "already_approved",
    "already_claimed",
    "not_approved",
    "approval_lapsed",
    "wrong_pattern",
    "conflict",
    "too_large",
    "invalid",
    "rate_limited",
    "unavailable",
]

# The other codes are conflicts, 409.
_STATUSES: dict[Code, int] = {
    "bad_json": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "confirmation_needed": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "too_large": 413,
    "invalid": 422,
    "rate_limited": 429,
    "unavailable": 503,
}


class Refused(Exception):
    """`detail` says how to mend it; `errors` maps dotted field names to what is wrong with each."""

    def __init__(
        self, code: Code, detail: str, *, errors: Mapping[str, str] | None = None, retry_after: int = 0
    ) -> None:
        super().__init__(detail)
        self.code = code
        self.status = _STATUSES.get(code, 409)
        self.detail = detail
        self.errors = dict(errors or {})
        self.retry_after = retry_after


def invalid(errors: Mapping[str, str]) -> Refused:
    shown = dict(list(errors.items())[:50])
    detail = " ".join(f"{field}: {message.rstrip('.')}." for field, message in shown.items())
    return Refused("invalid", detail, errors=shown)
