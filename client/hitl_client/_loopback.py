"""Whether an address names this machine. Calls to it bypass any proxy, which would get to read the token."""

import socket

_IPV4_IN_IPV6 = bytes(10) + b"\xff\xff"


def is_loopback(host: str) -> bool:
    """Also true for `0.0.0.0` and `::`, which a server prints as its address and people then copy."""
    host = host.lower().rstrip(".")
    if host == "localhost" or host.endswith(".localhost"):
        return True
    try:
        packed = socket.inet_pton(socket.AF_INET6, host) if ":" in host else socket.inet_aton(host)
    except (OSError, ValueError):
        return False
    packed = packed.removeprefix(_IPV4_IN_IPV6)
    if len(packed) == 4:
        return packed[0] == 127 or not any(packed)
    return int.from_bytes(packed, "big") <= 1
