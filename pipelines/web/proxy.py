"""Middleware that normalises requests from proxies and uptime monitors."""

from urllib.parse import urlsplit, urlunsplit

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class BehindProxy:
    """Restores a root path that the proxy stripped, and treats HEAD as GET."""

    def __init__(self, app: ASGIApp, root_path: str) -> None:
        self._app, self._root = app, root_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_without_origin(message: Message) -> None:
            """Make redirects relative, since only the browser knows the public scheme and host."""
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if location := headers.get("location"):
                    headers["location"] = urlunsplit(("", "", *urlsplit(location)[2:]))
            await send(message)

        path = scope["path"]
        has_root = f"{path}/".startswith(f"{self._root}/")
        # Copy the scope: the server must still see HEAD in order to omit the body.
        route_scope = {
            **scope,
            "root_path": self._root,
            "path": path if has_root else self._root + path,
            "method": "GET" if scope["method"] == "HEAD" else scope["method"],
        }
        await self._app(route_scope, receive, send_without_origin)
