"""The official Python MCP client, driven from a test that is not async."""

import contextlib
import os
from pathlib import Path

import httpx2
import mcp
from anyio.from_thread import start_blocking_portal
from mcp.client.streamable_http import streamable_http_client

from .desk import BIN, PATIENCE

SHOP = Path(__file__).with_name("shop_server.py")


class Session:
    def __init__(self, portal, client):
        self.portal = portal
        self.client = client

    def start(self, name, progress=None, /, patience=None, **args):
        return self.portal.start_task_soon(
            lambda: self.client.call_tool(name, args, patience, progress_callback=progress)
        )

    def call(self, name, /, **args):
        return read(self.start(name, **args))

    def structured(self, name, /, **args):
        return self.start(name, **args).result(PATIENCE).structured_content

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}


def read(call):
    result = call.result(PATIENCE)
    return result.is_error, [each.text for each in result.content]


@contextlib.contextmanager
def connected(server, **settings):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(mcp.Client(server, **settings)) as client,
    ):
        yield Session(portal, client)


def through_proxy(*words, **settings):
    command = str(BIN / "hitl-agent")
    return connected(
        mcp.StdioServerParameters(
            command=command, args=["mcp-proxy", *map(str, words)], env=dict(os.environ)
        ),
        **settings,
    )


@contextlib.asynccontextmanager
async def over_http(url, headers):
    # Loading certificates takes longer than most of these tests, and this is plain HTTP.
    async with (
        httpx2.AsyncClient(headers=headers, timeout=PATIENCE, verify=False, trust_env=False) as http,
        streamable_http_client(url, http_client=http) as streams,
    ):
        yield streams
