"""MCP Apps: the pages that MCP tools bring, and the protocol between them and their host."""
