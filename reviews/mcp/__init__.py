"""`POST /mcp`: the door for MCP clients. It keeps no session, and uses the same workflow as the API."""
