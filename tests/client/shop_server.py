"""A real MCP server for the proxy to stand in front of."""

import os

from mcp.server.mcpserver import Context, MCPServer
from mcp.types import InputRequiredResult, ToolAnnotations

server = MCPServer("shop", log_level="CRITICAL")
refunds = []


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def ledger() -> str:
    return " ".join(refunds)


@server.tool(annotations=ToolAnnotations(destructive_hint=False))
def knows_the_token() -> bool:
    return "HITL_TOKEN" in os.environ


@server.tool(structured_output=False)
def refund(order: str, amount: int) -> str:
    if amount < 0:
        raise ValueError("negative amount")
    refunds.append(f"{order}:{amount}")
    return f"refunded {amount}"


@server.tool()
def close_shop() -> bool:
    return True


@server.tool(structured_output=False)
def transfer(amount: int, ctx: Context) -> str | InputRequiredResult:
    return f"transferred {amount}" if ctx.request_state else InputRequiredResult(request_state="confirm")


if __name__ == "__main__":
    server.run()
