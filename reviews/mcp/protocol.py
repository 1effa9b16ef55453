"""MCP's envelope over HTTP: reading a JSON-RPC message of either revision, and wrapping the answer."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.http import HttpResponse

from reviews.api.responses import json_response
from reviews.text import exact_json

# Since this revision there is no handshake: each request names its version in `_meta`.
PER_REQUEST_VERSION = "2026-07-28"
HANDSHAKE_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26")
VERSIONS = (PER_REQUEST_VERSION, *HANDSHAKE_VERSIONS)
META = "io.modelcontextprotocol/"

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
HEADER_MISMATCH = -32020
UNSUPPORTED_VERSION = -32022

CallId = str | int


class Fault(Exception):
    """A JSON-RPC error, and the HTTP status that it is sent with."""

    def __init__(self, code: int, text: str, *, status: int = 400, data: Any = None) -> None:
        super().__init__(text)
        self.error = {"code": code, "message": text} | ({"data": data} if data else {})
        self.status = status

    def response(self, call_id: CallId | None) -> HttpResponse:
        response = json_response({"jsonrpc": "2.0", "id": call_id, "error": self.error}, self.status)
        if self.status == 401:
            response["WWW-Authenticate"] = "Bearer"
        if self.status == 405:
            response["Allow"] = "POST"
        return response


@dataclass(frozen=True)
class Message:
    method: str  # blank on a response, which we never ask for
    id: CallId | None  # None where no answer is due
    params: dict[str, Any]


def is_id(value: object) -> bool:
    return type(value) in (str, int)


def read_message(body: bytes) -> Message:
    try:
        sent = exact_json.parse(body, envelope=3)  # nesting is counted from `params.arguments.args`
    except exact_json.BadJson as error:
        raise Fault(PARSE_ERROR, str(error)) from None
    if not isinstance(sent, dict) or sent.get("jsonrpc") != "2.0":
        raise Fault(INVALID_REQUEST, 'Send one JSON-RPC message, with "jsonrpc": "2.0", and not a batch.')
    if "method" not in sent and sent.keys() & {"result", "error"}:
        return Message("", None, {})
    method, params = sent.get("method"), sent.get("params")
    if not isinstance(method, str) or not isinstance(params, dict | None):
        raise Fault(INVALID_REQUEST, "Give `method` as text, and `params` as an object.")
    if not (is_id(sent["id"]) if "id" in sent else method.startswith("notifications/")):
        raise Fault(INVALID_REQUEST, "Give the request an `id`: text or a whole number.")
    return Message(method, sent.get("id"), params or {})


def checked_version(message: Message, headers: Mapping[str, str]) -> str:
    """The revision that a request is made in."""
    if message.method == "initialize":
        wanted = message.params.get("protocolVersion")
        return str(wanted) if wanted in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[0]
    meta = message.params.get("_meta")
    meta = meta if isinstance(meta, dict) else {}
    version = headers.get("mcp-protocol-version", HANDSHAKE_VERSIONS[-1])
    if version == PER_REQUEST_VERSION or f"{META}protocolVersion" in meta:
        _check_envelope(message, meta, headers)
    if version not in VERSIONS:
        data = {"supported": VERSIONS, "requested": version}
        raise Fault(UNSUPPORTED_VERSION, f"Use one of these versions: {', '.join(VERSIONS)}.", data=data)
    return version


def _check_envelope(message: Message, meta: Mapping[str, Any], headers: Mapping[str, str]) -> None:
    """A gateway may have gone by the headers, so they must say what the body says."""
    for name, kind in (("protocolVersion", str), ("clientCapabilities", dict)):
        if not isinstance(meta.get(META + name), kind):
            raise Fault(INVALID_PARAMS, f"Give `{META}{name}` in `params._meta`.")
    mirrored = {"MCP-Protocol-Version": meta[f"{META}protocolVersion"], "Mcp-Method": message.method}
    if message.method == "tools/call":
        mirrored["Mcp-Name"] = message.params.get("name")
    for header, value in mirrored.items():
        if _decoded(headers.get(header.lower())) != value:
            raise Fault(HEADER_MISMATCH, f"The header {header} must be there, and say what the body says.")


def _decoded(header: str | None) -> str | None:
    if not (wrapped := re.fullmatch(r"=\?base64\?(.*)\?=", header or "")):
        return header
    try:
        return base64.b64decode(wrapped[1], validate=True).decode()
    except ValueError:
        return None


def result_response(call_id: CallId, version: str, result: Mapping[str, Any]) -> HttpResponse:
    finished = {"resultType": "complete"} if version == PER_REQUEST_VERSION else {}
    return json_response({"jsonrpc": "2.0", "id": call_id, "result": {**finished, **result}})
