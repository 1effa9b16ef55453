"""The shop's real MCP server over HTTP on loopback, behind a door that wants a token and can misbehave."""

import socket
import threading

import uvicorn
from starlette.responses import Response

from .desk import PATIENCE
from .shop_server import server

TOKEN = "the shop's token"


class ShopSite:
    def __init__(self):
        self.posts = []  # the headers of each
        self.refusals = []  # a status with which to answer each of the next posts
        self._shop = server.streamable_http_app()
        listening = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listening.getsockname()[1]}/mcp"
        self._uvicorn = uvicorn.Server(
            uvicorn.Config(self._door, interface="asgi3", log_config=None, ws="none")
        )
        self._thread = threading.Thread(target=self._uvicorn.run, args=[[listening]], daemon=True)
        self._thread.start()

    async def _door(self, scope, receive, send):
        answer = self._shop
        if scope.get("method") == "POST":
            self.posts.append(headers := {name.decode(): value.decode() for name, value in scope["headers"]})
            if headers.get("authorization") != f"Bearer {TOKEN}":
                answer = Response(status_code=401)
            elif self.refusals:
                answer = Response(status_code=self.refusals.pop(0), headers={"Location": "/elsewhere"})
        await answer(scope, receive, send)

    def close(self):
        self._uvicorn.should_exit = True
        self._thread.join(PATIENCE)
