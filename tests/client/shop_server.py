"""A real MCP server for the proxy to stand in front of."""

import os
from typing import Annotated

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.types import InputRequiredResult, ToolAnnotations
from pydantic import BaseModel, Field

server = MCPServer("shop", log_level="CRITICAL")
refunds = []
parcels = {"sent": 0, "arrived": False}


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


class Credit(BaseModel, extra="forbid"):
    amount: int


@server.tool()
async def credit(
    amount: Annotated[int, Field(json_schema_extra={"x-mcp-header": "Sum"})], ctx: Context
) -> Credit:
    await ctx.report_progress(0, 1, "crediting")
    return Credit(amount=amount)


@server.tool(structured_output=False)
async def ship() -> str:
    parcels["sent"] += 1
    while not parcels["arrived"]:
        await anyio.sleep(0.02)
    return f"shipped {parcels['sent']}"


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def arrive() -> None:
    parcels["arrived"] = True


if __name__ == "__main__":
    server.run()
