"""An MCP server at an address, spoken to by Streamable HTTP in either revision."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable, Mapping

import httpx

from ..._connection import http_settings
from ..._exchange import log
from . import messages as mcp
from .background import RunningTasks
from .event_stream import EventStream
from .http_headers import mirrored
from .link import SECONDS_TO_STOP
from .messages import Id, Message, part

# For all but the answer to a request, which takes as long as the tool does.
TIMEOUT_SECONDS = 10
FRUITLESS_RESUMPTIONS = 3
SESSION, VERSION = "Mcp-Session-Id", "MCP-Protocol-Version"


class _NoAnswer(Exception):
    pass


class _SessionLost(_NoAnswer):
    pass


class HttpServer:
    def __init__(self, url: httpx.URL, headers: Mapping[str, str]) -> None:
        self._url = url
        # No redirect is followed: the user's headers are meant for this address alone.
        self._http = httpx.AsyncClient(
            headers={"Accept": "application/json, text/event-stream", **headers},
            timeout=httpx.Timeout(TIMEOUT_SECONDS, read=None),
            **http_settings(url),
        )
        self._heard: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._working = RunningTasks()
        self._requests: dict[Id, asyncio.Task[None]] = {}
        self._last_notification: asyncio.Task[None] | None = None
        self._news: asyncio.Task[None] | None = None
        # These three serve only the revisions with a handshake.
        self._greeting: Message | None = None
        self._agreed: dict[str, str] = {}
        self._renewing = asyncio.Lock()

    def send(self, message: Message, input_schema: Message | None = None) -> None:
        if message.get("method") == "notifications/cancelled":
            request_id = part(message, "params").get("requestId")
            if mcp.is_id(request_id) and request_id in self._requests:
                self._requests[request_id].cancel()
            if not self._agreed:
                return  # in the 2026 revision, hanging up is how a request is cancelled
        task = self._working.spawn(
            self._deliver(message, mirrored(message, input_schema), self._last_notification)
        )
        if _is_request(message):
            self._requests[message["id"]] = task
            task.add_done_callback(lambda _: self._requests.pop(message["id"], None))
        else:
            self._last_notification = task

    async def listen(self, hear: Callable[[bytes], None]) -> None:
        while (text := await self._heard.get()) is not None:
            hear(text.translate(None, b"\r\n") + b"\n")  # in JSON these are only ever spacing

    async def stop(self, listening: asyncio.Task[None]) -> int:
        if self._news:
            self._news.cancel()
        if self._working:
            await asyncio.wait(self._working, timeout=SECONDS_TO_STOP)
        for task in self._working:
            task.cancel()
        await asyncio.gather(*self._working, return_exceptions=True)
        self._heard.put_nowait(None)
        await listening
        if SESSION in self._agreed:
            with contextlib.suppress(httpx.HTTPError):
                await self._http.delete(self._url, headers=self._agreed, timeout=SECONDS_TO_STOP)
        await self._http.aclose()
        return 0

    async def _deliver(
        self, message: Message, headers: dict[str, str], after: asyncio.Task[None] | None
    ) -> None:
        """Every request gets a response, if only an error. None that may have run is sent again."""
        if after:
            await asyncio.wait([after])  # a request must not overtake `notifications/initialized`
        try:
            session = self._agreed.get(SESSION)
            try:
                response = await self._post(message, headers)
            except _SessionLost:
                await self._renew(session)
                response = await self._post(message, headers)
        except (httpx.HTTPError, _NoAnswer) as error:
            trouble = _in_words(error)
            log.warning("%s", trouble)
            response = mcp.line_of(mcp.error(message.get("id"), mcp.NO_CONNECTION, trouble))
        if _is_request(message):
            self._heard.put_nowait(response)

    async def _post(self, message: Message, headers: Mapping[str, str]) -> bytes:
        """Send a message and return its response; empty for a message that gets none."""
        greets = message.get("method") == "initialize"
        headers = {"Content-Type": "application/json", **({} if greets else self._agreed), **headers}
        timeout = self._http.timeout if _is_request(message) else TIMEOUT_SECONDS
        events = EventStream()
        async with self._http.stream(
            "POST", self._url, content=mcp.line_of(message), headers=headers, timeout=timeout
        ) as answer:
            if answer.status_code == 404 and SESSION in headers:
                raise _SessionLost("The MCP server has forgotten the session.")
            if not _is_request(message):
                if not answer.is_success:
                    raise _refusal(answer)
                if message.get("method") == "notifications/initialized":
                    self._open_news()
                return b""
            if greets and answer.is_success:
                self._greeting = message
                self._agreed = {SESSION: answer.headers[SESSION]} if SESSION in answer.headers else {}
            response = await self._read(answer, events, message["id"])
        response = response or await self._resume(events, message["id"])
        if greets and (version := part(mcp.read_object(response), "result").get("protocolVersion")):
            self._agreed[VERSION] = str(version)
        return response

    async def _read(self, answer: httpx.Response, events: EventStream, request_id: Id | None) -> bytes | None:
        """Pass on what the server says, up to the response to that request. None if it broke off before."""
        if answer.is_success and answer.headers.get("Content-Type", "").startswith("text/event-stream"):
            with contextlib.suppress(httpx.TransportError):
                async for text in events.messages(answer):
                    message = mcp.read_object(text)
                    if request_id is not None and "method" not in message and message.get("id") == request_id:
                        return text
                    self._heard.put_nowait(text)
            return None
        message = mcp.read_object(text := await answer.aread())
        if isinstance(part(message, "error").get("code"), int):
            # A server that refuses early does not know the id.
            return mcp.line_of({"id": request_id, "error": message["error"]})
        if answer.is_success and "result" in message and message.get("id") == request_id:
            return text
        raise _refusal(answer)

    async def _resume(self, events: EventStream, request_id: Id) -> bytes:
        """A server may close a stream, for the client to come back for the rest."""
        fruitless = 0
        while events.last_id and fruitless < FRUITLESS_RESUMPTIONS:
            before = events.last_id
            await asyncio.sleep(events.pause)
            with contextlib.suppress(httpx.TransportError):
                async with self._get(events) as answer:
                    if response := await self._read(answer, events, request_id):
                        return response
            fruitless = fruitless + 1 if events.last_id == before else 0
        raise _NoAnswer("The MCP server broke off without an answer. It may have carried out the request.")

    def _get(self, events: EventStream) -> contextlib.AbstractAsyncContextManager[httpx.Response]:
        headers = [(name.encode(), value.encode()) for name, value in self._agreed.items()]
        headers += [(b"Last-Event-ID", events.last_id)] if events.last_id else []
        return self._http.stream("GET", self._url, headers=headers)

    def _open_news(self) -> None:
        if self._news:
            self._news.cancel()
        self._news = self._working.spawn(self._hear_news())

    async def _hear_news(self) -> None:
        """What the server says unasked, such as that its tools have changed. Not every server offers this."""
        events = EventStream()
        while True:
            with contextlib.suppress(httpx.HTTPError):
                async with self._get(events) as answer:
                    if not answer.headers.get("Content-Type", "").startswith("text/event-stream"):
                        return
                    await self._read(answer, events, None)
            await asyncio.sleep(max(events.pause, 1))

    async def _renew(self, lost: str | None) -> None:
        """Shake hands again after the server's restart: a client on standard input knows of no session."""
        async with self._renewing:
            if self._greeting and self._agreed.get(SESSION) == lost:
                await self._post(self._greeting, {})
                await self._post({"method": "notifications/initialized"}, {})
                self._heard.put_nowait(mcp.line_of({"method": "notifications/tools/list_changed"}))


def _is_request(message: Message) -> bool:
    return "method" in message and mcp.is_id(message.get("id"))


def _refusal(answer: httpx.Response) -> _NoAnswer:
    if answer.has_redirect_location:
        hint = f"It redirects to {answer.headers['Location']}: give the proxy that address if you trust it."
    elif answer.status_code in (401, 403):
        hint = "Give the proxy its credentials with --header-env."
    else:
        hint = "" if answer.is_server_error else "Check that the address is one of MCP's Streamable HTTP."
    return _NoAnswer(f"The MCP server answered {answer.status_code} {answer.reason_phrase}. {hint}".strip())


def _in_words(error: Exception) -> str:
    cause = str(error) or type(error).__name__
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        return f"The MCP server could not be reached: {cause}"
    if isinstance(error, httpx.HTTPError):
        return f"The connection to the MCP server broke ({cause}). It may have carried out the request."
    return cause
