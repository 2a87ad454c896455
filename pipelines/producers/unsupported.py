"""Tools whose files Closeout knows by their marks, and does not read."""

import re

# Matched in the text, because some of these files start with a line that is not JSON.
_MARKS = {
    "GitHub Copilot CLI": (rb'"type":\s*"session\.start"', rb'"copilotVersion":'),
    "Gemini CLI": (rb'"sessionId":', rb'"projectHash":'),
    "OpenCode": (rb'"(?:sessionID|id)":\s*"ses_', rb'"(?:parts?|info)":'),
    "Cursor": (
        rb'"session_id":',
        rb'"apiKeySource":\s*"(?:login|env|flag)"|"duration_api_ms":(?s:.*)"request_id":',
    ),
}


def unsupported_tool(start: bytes) -> str | None:
    """The tool that wrote a file which no adapter has claimed, judged by the start of the file."""
    found = (tool for tool, marks in _MARKS.items() if all(re.search(m, start) for m in marks))
    return next(found, None)
