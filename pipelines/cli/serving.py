"""The commands that keep running."""

import os
import socket
from typing import Annotated

import typer

from pipelines.cli.options import Directory
from pipelines.errors import CloseoutError
from pipelines.settings import load_settings

DEFAULT_PORT = 8000
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]


def serve(
    host: Annotated[str, typer.Option(help="Any but loopback needs CLOSEOUT_TOKEN.")] = "127.0.0.1",
    port: Port = DEFAULT_PORT,
    root_path: Annotated[str, typer.Option(help="The path that a proxy serves it under.")] = "",
    directory: Directory = None,
) -> None:
    """Serve the dashboard and its API."""
    import uvicorn

    from pipelines.web.access import TOKEN_VARIABLE, is_loopback
    from pipelines.web.app import create_app

    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    if not token and not is_loopback(host):
        raise CloseoutError(
            f"Serving on {host or 'every address'} needs a token: set {TOKEN_VARIABLE}."
        )
    app = create_app(load_settings(directory), token=token, root_path=root_path)
    with listen(host, port) as listener:
        address = f"[{host}]" if ":" in host else host
        url = f"http://{address}:{listener.getsockname()[1]}{app.root_path}/"
        print(f"Serving the dashboard on {url} (Ctrl-C stops it)", flush=True)
        # No access log: a URL holds ids, and may hold a token that someone pasted.
        config = uvicorn.Config(app, log_level="warning", access_log=False, server_header=False)
        uvicorn.Server(config).run([listener])


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise CloseoutError(f"Cannot listen on {host}:{port}: {reason}. Try --port.") from error
