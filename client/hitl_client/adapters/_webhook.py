"""Reads the signed `request.closed` event, on which a deferred run is resumed."""

from __future__ import annotations

from collections.abc import Mapping

from standardwebhooks import Webhook, WebhookVerificationError

from .._exchange import Flow
from .._routes import get
from ..client import BaseClient
from ..errors import ApiError, BadSignature
from ._adapter_gate import DEFERRED


def session_to_resume(client: BaseClient, body: bytes, headers: Mapping[str, str], secret: str) -> str | None:
    """The session of the deferred run that a webhook wakes, or None if the event is about anything else.

    `body` is the bytes as they came, and `secret` the destination's. Raises BadSignature for a forgery.
    """
    return client._connection.run(_session(client, body, headers, secret))


async def session_to_resume_async(
    client: BaseClient, body: bytes, headers: Mapping[str, str], secret: str
) -> str | None:
    """`session_to_resume`, awaited."""
    return await client._connection.arun(_session(client, body, headers, secret))


def _session(client: BaseClient, body: bytes, headers: Mapping[str, str], secret: str) -> Flow[str | None]:
    webhook = Webhook(secret.strip())
    try:
        event = webhook.verify(body, dict(headers.items()))
    except (WebhookVerificationError, ValueError) as error:
        raise BadSignature(f"The webhook is not from Needs You, or the secret is wrong: {error}") from error
    if event["type"] != "request.closed":
        return None
    # The event is masked, and a destination hears of every agent. Our own token reads only our own, whole.
    try:
        request = yield from get(client._defaults, event["data"]["id"])
    except ApiError as error:
        if error.code == "not_found":
            return None
        raise
    return request.session if DEFERRED.items() <= (request.correlation or {}).items() else None
