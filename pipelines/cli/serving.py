"""The commands that keep running."""

import os
import signal
import socket
import sys
from typing import Annotated

import typer

from pipelines.cli.options import Directory
from pipelines.core.errors import CloseoutError
from pipelines.core.settings import load_settings

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8000
DAGSTER_PORT = 3000
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]


def serve(
    host: Annotated[str, typer.Option(help="Any but loopback needs CLOSEOUT_TOKEN.")] = LOOPBACK,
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


def ui(port: Port = DAGSTER_PORT, directory: Directory = None) -> None:
    """Start Dagster's UI and daemon on the data folder, on loopback."""
    from pipelines.defs.launch import open_instance

    folder = load_settings(directory).folder
    with open_instance(folder), listen(LOOPBACK, port) as free:
        port = free.getsockname()[1]
    print(f"Starting Dagster on http://{LOOPBACK}:{port}/ (Ctrl-C stops it)", flush=True)
    os.environ |= {"DAGSTER_HOME": str(folder.dagster_home), "CLOSEOUT_DIR": str(folder.root)}
    os.chdir(folder.dagster_home)  # Away from any dagster.yaml or .env that is not ours.
    options = ["--module-name", "pipelines.definitions", "--host", LOOPBACK, "--port", str(port)]
    # A shell's `&` ignores SIGINT, and Dagster would then ignore SIGTERM as well.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    quiet = "-Wignore:Function `dev_command`"  # Its advice to use `dg` is not for our users.
    os.execv(sys.executable, [sys.executable, quiet, "-m", "dagster", "dev", *options])


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise CloseoutError(f"Cannot listen on {host}:{port}: {reason}. Try --port.") from error
