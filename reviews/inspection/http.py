"""HTTP calls, by method and host."""

import ipaddress
import re
from urllib.parse import unquote

from reviews.inspection import unknowns
from reviews.inspection.effects import Effect
from reviews.inspection.report import Reporter

_URL = re.compile(
    r"(?P<scheme>[\w+.-]+)://(?:[^/?#\\]*@)?(?P<host>\[[^\]/]*\]|[^/?#:\\]*)(?P<port>:[^/?#]*)?(?P<path>[^?#]*)"
)
_READING = ("GET", "HEAD", "OPTIONS")
_METADATA_HOSTS = ("metadata.google.internal", "[fd00:ec2::254]")


def place_of(url: str, *, with_path: bool = False) -> str:
    """The host and port, without the user, password and query that an address can carry."""
    parts = _URL.match(url.strip())
    return (
        f"{parts['host'].lower()}{parts['port'] or ''}{parts['path'] if with_path else ''}" if parts else ""
    )


def read(reporter: Reporter, method: str, url: str, *, sends: bool = False) -> None:
    parts, method = _URL.match(url.strip()), method.strip().upper()
    if parts and parts["scheme"].lower() == "file":
        path = unquote(parts["path"])
        return reporter.writes(path) if sends else reporter.reads(path)
    if not parts or parts["scheme"].lower() not in ("http", "https"):
        return reporter.does(Effect.UNKNOWN, "Calls an address that is not a web address", definite=False)
    host, place = parts["host"].lower(), place_of(url)
    if sends or (method not in _READING and unknowns.is_known(method)):
        reporter.sort += "" if reporter.sort.endswith(method) else f" {method}"
        reporter.does(Effect.PUBLISH, f"Sends a {method} request to {{}}", place_of(url, with_path=True))
    elif unknowns.can_be_anything(method + host) or unknowns.VARIABLE in url or unknowns.OUTPUT in url:
        reporter.does(Effect.UNKNOWN, "Calls an address that is not known until it runs", definite=False)
    elif host in _METADATA_HOSTS or _address(host).is_link_local:
        reporter.does(Effect.SECRET, "Reads the machine's cloud credentials from {}", place)
    elif host in ("localhost", "0.0.0.0") or _address(host).is_loopback:
        reporter.does(Effect.READ, "Reads from {}, on the same machine", place)
    else:
        reporter.does(Effect.FETCH, "Reads from {}", place)


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    try:
        return ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return ipaddress.ip_address(0)  # a name, which is neither loopback nor link-local
