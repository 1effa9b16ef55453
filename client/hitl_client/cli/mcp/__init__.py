"""`hitl-agent mcp-proxy`: stands between an MCP client and a server, and holds what needs a person."""
