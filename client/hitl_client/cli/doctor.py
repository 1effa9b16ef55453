"""`hitl-agent doctor`: check the address and the token, and say how to mend them."""

from __future__ import annotations

import argparse
import ipaddress

import httpx

from ..client import Client
from ..errors import ApiError, ConfigError, Unreachable
from .common import Commands


def register(commands: Commands) -> None:
    commands.add_parser("doctor", help="check the address and the token").set_defaults(main=main)


def main(_: argparse.Namespace) -> int:
    client = Client(retry_for=0)
    try:
        holder = client.whoami()
    except Unreachable as error:
        raise Unreachable(
            f"{error}. Check that `hitl serve` is running at {client.url} (HITL_URL)."
        ) from error
    except ApiError as error:
        if error.code != "unauthorized":
            raise
        raise ConfigError(
            f"{client.url} answers, but does not know HITL_TOKEN. `hitl agent add NAME` prints a new token."
        ) from error
    if holder.get("type") != "agent":
        raise ConfigError(
            f"HITL_TOKEN belongs to the person {holder.get('name')}, and only an agent can ask. "
            "`hitl agent add NAME` prints an agent's token."
        )
    print(f"Address: {client.url} answers.")
    print(f"Token: belongs to the agent {holder['name']}.")
    if _in_the_clear(httpx.URL(client.url)):
        print("Warning: over plain http, the token and the arguments can be read on the way. Use https.")
    return 0


def _in_the_clear(url: httpx.URL) -> bool:
    try:
        local = ipaddress.ip_address(url.host).is_loopback
    except ValueError:
        local = url.host == "localhost"
    return url.scheme == "http" and not local
