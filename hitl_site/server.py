"""Daphne, taught to refuse a body that is too large before it takes it in."""

import asyncio
import ipaddress
import re
import socket
from collections.abc import Callable
from typing import Any

from daphne import server as daphne  # installs Twisted's asyncio reactor, so it must come first
from daphne.http_protocol import WebRequest
from django.conf import settings
from twisted.internet import reactor as untyped_reactor

from hitl_site import steady_clock
from reviews.api.gateway import TOO_LARGE
from reviews.api.responses import problem

reactor: Any = untyped_reactor
reactor.seconds = steady_clock.seconds  # or its timers would stand still after the clock is set back
_LINGER_SECONDS = 10


class BoundedRequest(WebRequest):  # type: ignore[misc]
    received = 0
    refused = False

    def gotLength(self, length: int | None) -> None:
        too_large = (length or 0) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        super().gotLength(0 if too_large else length)
        self._parsePOSTFormSubmission = False  # Twisted would parse forms too, and choke on bad ones
        if too_large:
            self.requestHeaders.removeHeader(b"Expect")
            self._refuse()

    def handleContentChunk(self, data: bytes) -> None:
        self.received += len(data)
        if not self.refused and self.received > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            self._refuse()
        if not self.refused:
            super().handleContentChunk(data)

    def requestReceived(self, command: bytes, path: bytes, version: bytes) -> None:
        if self.refused:
            self.channel.loseConnection()
        else:
            super().requestReceived(command, path, version)

    def _refuse(self) -> None:
        """Answer at once, then discard what still comes: most clients read only after they have sent."""
        self.refused = True
        body = problem(TOO_LARGE).content
        self.channel.transport.write(
            b"HTTP/1.1 413 Content Too Large\r\nContent-Type: application/problem+json\r\n"
            b"Connection: close\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)
        )
        reactor.callLater(_LINGER_SECONDS, self.channel.transport.abortConnection)

    def process(self) -> Any:
        # Only the last address is the proxy's own word; those before it are the caller's.
        if forwarded := self.requestHeaders.getRawHeaders(b"X-Forwarded-For"):
            self.requestHeaders.removeHeader(b"X-Forwarded-For")
            if address := _ip_address(forwarded[-1].split(b",")[-1].strip().decode("latin-1")):
                self.requestHeaders.addRawHeader(b"X-Forwarded-For", address)
        return super().process()


def _ip_address(entry: str) -> str:
    """Without the port that some proxies add, with which each wrong password would seem someone else's."""
    try:
        return str(ipaddress.ip_address(re.sub(r"^(?:\[(.*)\]|([\d.]+))(?::\d+)?$", r"\1\2", entry)))
    except ValueError:
        return ""


class _Flow:
    """Twisted's producer interface: it pauses this while the socket's buffer is full."""

    def __init__(self) -> None:
        self.open = asyncio.Event()
        self.open.set()
        self.pauseProducing = self.open.clear
        self.resumeProducing = self.stopProducing = self.open.set


class Server(daphne.Server):  # type: ignore[misc]
    def __init__(self, application: Any, listener: socket.socket, ready: Callable[[], None]) -> None:
        super().__init__(
            application,
            endpoints=["adopted"],
            ready_callable=self._listen,
            request_buffer_size=256 * 1024,
            websocket_max_message_size=4096,
            websocket_max_frame_size=4096,
            proxy_forwarded_address_header="X-Forwarded-For" if settings.BEHIND_PROXY else None,
            server_name="needs-you",
        )
        self.endpoints: list[str] = []  # the socket is bound already, so a taken port was a plain error
        self._listener, self._ready = listener, ready

    def _listen(self) -> None:
        build = self.http_factory.buildProtocol

        def build_bounded(address: Any) -> Any:
            channel = build(address)
            channel.requestFactory = BoundedRequest
            return channel

        self.http_factory.buildProtocol = build_bounded
        self.http_factory.log = lambda request: None  # Twisted would write an access line that nobody reads
        reactor.adoptStreamPort(self._listener.fileno(), self._listener.family, self.http_factory)
        reactor.callWhenRunning(self._ready)

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        """Hold a streamed body to its reader's pace. Daphne would keep all that is unread in memory."""
        if not (message.get("more_body") and protocol.channel):
            await super().handle_reply(protocol, message)
            return
        flow = _Flow()
        protocol.registerProducer(flow, True)
        try:
            await super().handle_reply(protocol, message)
            await flow.open.wait()
        finally:
            if protocol.channel:
                protocol.unregisterProducer()

    def kill_all_applications(self) -> None:
        """Daphne's own fails on a connection that has no application at this moment."""
        for details in self.connections.values():
            if isinstance(running := details.get("application_instance"), asyncio.Future):
                running.cancel()
