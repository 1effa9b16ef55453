"""What the hook does with the whole client: waiting for a person, proxies, and the server's errors."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from ..._exchange import Call, Deadline, exchange, log, post
from ..._gate import notice_of
from ..._routes import read_result
from ...client import Client
from ...errors import ApiError, ConfigError, Unreachable
from ...result import Result
from .failures import Away, Failure, Refused

Json = dict[str, Any]

_NEW_FIELDS = ("client", "facts", "claim")


class RetryingClient:
    """It answers with the API's own JSON, as the quick try does."""

    def __init__(self, url: str, token: str, until: float) -> None:
        self._deadline = Deadline(until)
        self._client = Client(url, token, retry_for=0)

    def post(self, body: Json) -> Json:
        with _naming_an_old_server():
            return self._client._connection.run(exchange(post("requests", body), self._deadline, 0))

    def exchange(self, path: str, content: bytes | None, seconds: float, retry_for: float) -> Json:
        """Raises a Failure. A try may take `seconds`, and none goes on after `retry_for` but the first."""
        call = Call("GET" if content is None else "POST", path, content=content, timeout=seconds)
        log.disabled = True  # The model may be shown standard error.
        try:
            with _naming_an_old_server():
                flow = exchange(call, Deadline.after(max(seconds, retry_for)), retry_for)
                return self._client._connection.run(flow)
        except Unreachable as error:
            raise Away(re.sub(r"^[^:]*: (\[Errno -?\d+\] )?", "", str(error)), was_sent=True) from error
        except ApiError as error:
            if error.status == 413:  # also from a proxy in front
                raise Refused(str(error), "too_large") from error
            if error.code == "unexpected_response":
                raise Failure(str(error)) from error
            raise Refused(str(error), error.code, error.detail) from error

    def wait(self, request: Json) -> Json:
        """The request once it is closed, with the messages that came meanwhile."""
        result = self._client.wait(_without_messages(request), max_wait=self._deadline.seconds_left)
        fields = result.as_json()
        if result.status == "withdrawn" and not self._deadline.seconds_left:
            fields["message"] = "Nobody decided in time, so it was not run."
        return fields


def notice(request: Json) -> str | None:
    """What the model must hear of a person's decision."""
    return notice_of(_without_messages(request))


def _without_messages(request: Json) -> Result:
    return read_result({**request, "messages": []})


@contextlib.contextmanager
def _naming_an_old_server() -> Iterator[None]:
    """A server that is older than the hook refuses the new fields of its posts."""
    try:
        yield
    except ApiError as error:
        if any(field.rpartition(".")[2] in _NEW_FIELDS for field in error.fields):
            raise ConfigError("Needs You is older than `hitl-agent`: upgrade the server first.") from error
        raise
