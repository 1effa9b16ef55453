"""The only code that opens connections to destinations."""

import base64
import http.client
import ipaddress
import json
import math
import socket
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.message import Message as Headers
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from django.conf import settings

from reviews.delivery.failure import NotSent
from reviews.text import exact_json

TIME_LIMIT_SECONDS = 15.0
CONNECT_LIMIT_SECONDS = 5.0  # for each of a host's addresses
REPLY_LIMIT = 64 * 1024
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def is_global(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        # These carry an IPv4 address, which is where the packets end up.
        inner = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if inner:
            return is_global(str(inner))
        if ip.is_site_local:
            return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


@cache
def tls() -> ssl.SSLContext:
    return ssl.create_default_context()


def _connect(host: str, port: int, deadline: float) -> socket.socket:
    # The addresses that are checked are the ones dialled, so a name cannot change its answer in between.
    addresses = [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    if not settings.ALLOW_PRIVATE_DESTINATIONS and not all(map(is_global, addresses)):
        raise NotSent(
            f"{host} is not a public address. To allow it, set HITL_ALLOW_PRIVATE_DESTINATIONS=true."
        )
    failure: OSError = TimeoutError()
    for address in addresses:
        if (left := deadline - time.monotonic()) > 0:
            try:
                return socket.create_connection((address, port), min(left, CONNECT_LIMIT_SECONDS))
            except OSError as error:
                failure = error
    raise failure


@contextmanager
def connected(host: str, port: int, deadline: float | None = None) -> Iterator[socket.socket]:
    """A socket that is cut at the deadline, however slowly the other side drips. Errors become NotSent."""
    deadline = deadline or time.monotonic() + TIME_LIMIT_SECONDS
    try:
        # TLS takes the socket over, so the timer needs a handle of its own.
        with _connect(host, port, deadline) as sock, sock.dup() as handle:
            sock.settimeout(TIME_LIMIT_SECONDS)
            timer = threading.Timer(deadline - time.monotonic(), _hang_up, [handle])
            timer.daemon = True
            timer.start()
            try:
                yield sock
            finally:
                timer.cancel()
    except ssl.SSLCertVerificationError as error:
        raise NotSent(f"The certificate of {host} is not trusted: {error.verify_message}.") from None
    except UnicodeError:
        raise NotSent(f"{host} is not a valid host name, or a credential is not plain ASCII.") from None
    except (OSError, http.client.HTTPException) as error:
        if isinstance(error, TimeoutError) or time.monotonic() >= deadline:
            raise NotSent(f"{host} did not answer in time.", passing=True) from None
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise NotSent(f"The connection to {host} failed: {cause}.", passing=True) from None


def _hang_up(sock: socket.socket) -> None:
    with suppress(OSError):
        sock.shutdown(socket.SHUT_RDWR)


def seconds(value: object) -> float:
    """A wait as a service spelled it: a number or an HTTP date. Anything else is 0."""
    with suppress(ValueError):
        number = float(str(value))
        return max(number, 0) if math.isfinite(number) else 0
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(str(value)).timestamp() - time.time(), 0)
    return 0


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Headers
    body: bytes

    @property
    def json(self) -> Any:
        """None unless the body is JSON."""
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            return None

    def field(self, name: str) -> Any:
        return members.get(name) if isinstance(members := self.json, dict) else None

    def check(self, *, retry_after: float = 0) -> "Reply":
        """Raise unless it is a success. `retry_after` stands in for a missing header."""
        if 200 <= self.status < 300:
            return self
        if 300 <= self.status < 400:
            raise NotSent(f"HTTP {self.status}: redirects are not followed. Enter the final address.")
        said = self.field("error") or self.field("message") or self.body[:1000].decode(errors="replace")
        reason = f"HTTP {self.status}: {said}" if said else f"HTTP {self.status}."
        if self.status in (408, 429) or self.status >= 500:
            raise NotSent(
                reason, passing=True, retry_after=seconds(self.headers["Retry-After"]) or retry_after
            )
        raise NotSent(reason)


def call(
    method: str,
    url: str,
    body: Any = None,
    headers: Mapping[str, str] | None = None,
    *,
    deadline: float | None = None,
    reply_limit: int = REPLY_LIMIT,
) -> Reply:
    """One HTTP exchange, with `body` as JSON. It follows no redirect and uses no proxy."""
    parts = urlsplit(url)
    host, secure = parts.hostname or "", parts.scheme == "https"
    port = parts.port or (443 if secure else 80)
    target = quote((parts.path or "/") + (f"?{parts.query}" if parts.query else ""), "%/?&=:@!$'()*+,;[]")
    sent = {"User-Agent": "NeedsYou", "Connection": "close"}
    if body is not None:
        sent["Content-Type"] = "application/json; charset=utf-8"
    if parts.username is not None:
        pair = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
        sent["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
    content = None if body is None else exact_json.dumps(body).encode()
    with connected(host, port, deadline) as sock:
        exchange = http.client.HTTPConnection(host, port)
        exchange.default_port = 443 if secure else 80
        exchange.sock = tls().wrap_socket(sock, server_hostname=host) if secure else sock
        try:
            exchange.request(method, target, content, sent | dict(headers or {}))
            with exchange.getresponse() as response:
                return Reply(response.status, response.headers, response.read(reply_limit))
        finally:
            exchange.close()
