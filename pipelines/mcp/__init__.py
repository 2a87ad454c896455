"""An MCP server that offers the board and the reports to agents as tools."""
