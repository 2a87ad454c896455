"""Requests as a proxy or a monitor sends them."""

from urllib.parse import urlsplit, urlunsplit

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class BehindProxy:
    """Routes see a path with its root, whether or not a proxy stripped it, and HEAD as GET."""

    def __init__(self, app: ASGIApp, root_path: str) -> None:
        self._app, self._root = app, root_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_without_origin(message: Message) -> None:
            """Only the browser knows the scheme and the host by which it came."""
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if location := headers.get("location"):
                    headers["location"] = urlunsplit(("", "", *urlsplit(location)[2:]))
            await send(message)

        path = scope["path"]
        has_root = f"{path}/".startswith(f"{self._root}/")
        # A copy, since the server leaves out the body by the method in its own.
        seen = {
            **scope,
            "root_path": self._root,
            "path": path if has_root else self._root + path,
            "method": "GET" if scope["method"] == "HEAD" else scope["method"],
        }
        await self._app(seen, receive, send_without_origin)
