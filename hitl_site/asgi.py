"""Sends each connection to its door: the token API, MCP, the strip's websocket, or the pages."""

import os
from typing import Any

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hitl_site.settings")
pages: Any = get_asgi_application()

from reviews.api import gateway  # noqa: E402  (models can be imported only once Django is set up)
from reviews.live import hub  # noqa: E402
from reviews.mcp import endpoint as mcp  # noqa: E402
from reviews.web.strip import socket  # noqa: E402

_API_PAGES = ("/api/v1", "/api/v1/docs", "/api/v1/openapi.json")
_PROBES = ("/healthz", "/readyz", "/metrics")


async def application(scope: gateway.Scope, receive: gateway.Receive, send: gateway.Send) -> None:
    hub.start()
    path = scope["path"].rstrip("/")
    if scope["type"] == "websocket":
        await socket.application(scope, receive, send)
    elif path in _API_PAGES:
        await pages({**scope, "path": "/api/v1/docs" if path == "/api/v1" else path}, receive, send)
    elif path.startswith("/api/v1/"):
        await gateway.application(scope, receive, send)
    elif path == "/mcp":
        await mcp.application(scope, receive, send)
    elif path in _PROBES:
        # Load balancers and monitors call a server by its own address, which is no allowed host.
        token = [header for header in scope["headers"] if header[0] == b"authorization"]
        await pages({**scope, "path": path, "headers": [(b"host", b"localhost"), *token]}, receive, send)
    else:
        await pages(scope, receive, send)
