"""The long-running commands: ``serve``, ``ui``, ``up`` and ``mcp``."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, cast

import typer

from pipelines.cli.options import Directory, Engine, Local
from pipelines.cli.output import announce_agents
from pipelines.cli.supervision import supervised
from pipelines.core.agent_folders import LOCAL_VARIABLE
from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.settings import Settings, load_settings
from pipelines.core.times import utc_now
from pipelines.core.transport import is_loopback
from pipelines.report.engines import DUCKDB

if TYPE_CHECKING:
    import uvicorn
    from fastapi import FastAPI

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8000
DAGSTER_PORT = 3000
Port = Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="The port to listen on.")]
Host = Annotated[
    str,
    typer.Option(
        metavar="ADDRESS",
        help="The address to listen on. Any but loopback needs CLOSEOUT_TOKEN or a stored token.",
    ),
]
RootPath = Annotated[
    str, typer.Option(metavar="PATH", help="The URL prefix behind a proxy, such as /closeout.")
]
ProxySignsIn = Annotated[
    bool,
    typer.Option("--proxy-signs-in", help="Require no token, because the proxy has a login."),
]


def serve(
    host: Host = LOOPBACK,
    port: Port = DEFAULT_PORT,
    root_path: RootPath = "",
    directory: Directory = None,
    engine: Engine = DUCKDB,
    proxy_signs_in: ProxySignsIn = False,
) -> None:
    """Serve the dashboard and its API.

    With a sender's token or CLOSEOUT_INGEST_TOKEN, the server also receives runs over HTTP.
    """
    settings = load_settings(directory)
    with _web_server(settings, host, port, root_path, proxy_signs_in, engine) as (
        server,
        listener,
    ):
        server.run([listener])


def ui(port: Port = DAGSTER_PORT, directory: Directory = None) -> None:
    """Start Dagster's UI and daemon on 127.0.0.1."""
    folder, stopping = load_settings(directory).folder, threading.Event()
    _on_stop_signal(stopping.set)
    with supervised(_dagster_commands(folder, port), _environment(folder), folder.dagster_home):
        stopping.wait()


def up(
    local: Local = False,
    host: Host = LOOPBACK,
    port: Port = DEFAULT_PORT,
    root_path: RootPath = "",
    ui_port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="The port of Dagster's UI.")
    ] = DAGSTER_PORT,
    directory: Directory = None,
    proxy_signs_in: ProxySignsIn = False,
    with_ui: Annotated[
        bool | None,
        typer.Option(
            "--ui/--no-ui",
            help="Start Dagster's UI, which has no login. Default: off if the dashboard has one.",
        ),
    ] = None,
) -> None:
    """Serve the dashboard, receive runs, and refresh automatically."""
    from pipelines.web.access import INGEST_TOKEN_VARIABLE, TOKEN_VARIABLE

    settings = load_settings(directory)
    has_login = bool(_read_secret(TOKEN_VARIABLE)) or settings.folder.has_tokens or proxy_signs_in
    with _web_server(settings, host, port, root_path, proxy_signs_in) as (server, listener):
        if not cast("FastAPI", server.config.app).state.receiver.is_on():
            switches = f"`closeout token create --role sender` or {INGEST_TOKEN_VARIABLE}"
            print(f"The receiver is off; {switches} turns it on.", flush=True)

        def stop() -> None:
            server.should_exit = True

        # Uvicorn re-raises the signal on exit. Catch it, so the services can be stopped too.
        _on_stop_signal(stop)
        starts_ui = not has_login if with_ui is None else with_ui
        folder = settings.folder
        services = {
            "The refresher": [sys.executable, "-P", "-m", "pipelines.engine.resident"],
            **_dagster_commands(folder, ui_port if starts_ui else None, "--ui-port"),
        }
        environment = _environment(folder)
        if local:
            announce_agents()
            environment[LOCAL_VARIABLE] = "1"
        with supervised(services, environment, folder.dagster_home):
            server.run([listener])


def mcp(directory: Directory = None) -> None:
    """Serve MCP tools to an agent on standard input and output.

    The tools act as the user of CLOSEOUT_BOARD_TOKEN. Without that token they only read.
    """
    import anyio

    from pipelines.board.callers import ANONYMOUS, OPERATOR
    from pipelines.cli.board_client import local_caller
    from pipelines.mcp.server import serve_stdio
    from pipelines.mcp.tools import Context

    def context() -> Context:
        settings = load_settings(directory)
        caller = local_caller(settings.folder)
        # The caller is an agent, so it never gets the operator's rights.
        return Context(settings, ANONYMOUS if caller == OPERATOR else caller, utc_now)

    context()  # A wrong token or setting is reported now, and not at the first call.
    anyio.run(serve_stdio, context)


def _on_stop_signal(stop: Callable[[], None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stop())


def _environment(folder: DataFolder) -> dict[str, str]:
    return os.environ | {"DAGSTER_HOME": str(folder.dagster_home), "CLOSEOUT_DIR": str(folder.root)}


@contextmanager
def _web_server(
    settings: Settings,
    host: str,
    port: int,
    root_path: str,
    proxy_signs_in: bool,
    engine: str = DUCKDB,
) -> Iterator[tuple["uvicorn.Server", socket.socket]]:
    import uvicorn

    from pipelines.web.access import INGEST_TOKEN_VARIABLE, TOKEN_VARIABLE
    from pipelines.web.app import create_app
    from pipelines.web.github_webhook import SECRET_VARIABLE

    # An empty ingest token turns the receiver off, which is safe. An empty token is refused.
    token, ingest_token = _read_secret(TOKEN_VARIABLE), _read_secret(INGEST_TOKEN_VARIABLE) or None
    has_tokens = settings.folder.has_tokens
    if token is None and not is_loopback(host) and not has_tokens:
        raise CloseoutError(
            f"Serving on {host or 'every address'} needs a token: set {TOKEN_VARIABLE},"
            " or run `closeout token create`."
        )
    if token and token == ingest_token:
        raise CloseoutError(
            f"{INGEST_TOKEN_VARIABLE} must read nothing, so it cannot be {TOKEN_VARIABLE}."
        )
    app = create_app(
        settings,
        token=token,
        ingest_token=ingest_token,
        root_path=root_path,
        webhook_secret=_read_secret(SECRET_VARIABLE),
        is_on_loopback=is_loopback(host),
        engine=engine,
    )
    if app.state.access.is_open_to_others and not (has_tokens or proxy_signs_in):
        raise CloseoutError(
            f"With {'--root-path' if app.root_path else '[alerts] public_url'}, whoever reaches the"
            f" proxy could read every run. Set {TOKEN_VARIABLE}, or give --proxy-signs-in if the"
            " proxy has its own login."
        )
    with listen(host, port) as listener:
        address = f"[{host}]" if ":" in host else host
        url = f"http://{address}:{listener.getsockname()[1]}{app.root_path}/"
        print(f"Serving the dashboard on {url} (Ctrl-C stops it)", flush=True)
        if app.state.receiver.is_on():
            print(f"Receiving on {url}v1/traces and {url}v1/runs", flush=True)
        # No access log: a URL holds ids, and may hold a token that someone pasted.
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=10,
        )
        yield uvicorn.Server(config), listener


def _dagster_commands(
    folder: DataFolder, port: int | None, option: str = "--port"
) -> dict[str, list[str]]:
    """Return the command line of each Dagster service. Without a port, omit the UI."""
    from pipelines.defs.history import fail_dead_runs
    from pipelines.defs.home import run_on_dagster_history

    _, warning = run_on_dagster_history(folder, lambda instance: fail_dead_runs(instance, folder))
    if warning:
        print(f"warning: {warning}", file=sys.stderr)
    # Run as modules, since the scripts may not be on the PATH. `nice` favours the dashboard.
    python = ["nice", sys.executable, "-m"]
    code = ["--module-name", "pipelines.definitions"]
    # The daemon replaces its code server every minute, and the old one warns as it stops.
    code += ["--log-level", "warning", "--code-server-log-level", "error"]
    services = {"Dagster's daemon": [*python, "dagster._daemon", "run", *code]}
    if port is None:
        print("Starting Dagster without its UI, which has no login. --ui starts it.", flush=True)
        return services
    with listen(LOOPBACK, port, option) as free:
        port = free.getsockname()[1]
    print(f"Starting Dagster on http://{LOOPBACK}:{port}/ (Ctrl-C stops it)", flush=True)
    address = ["--host", LOOPBACK, "--port", str(port), "--dagster-log-level", "warning"]
    return services | {"Dagster's UI": [*python, "dagster_webserver", *code, *address]}


def _read_secret(variable: str) -> str | None:
    """Return the environment variable, or None if it is unset. Empty is not unset."""
    return os.environ[variable].strip() if variable in os.environ else None


def listen(host: str, port: int, option: str = "--port") -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise CloseoutError(f"Cannot listen on {host}:{port}: {reason}. Try {option}.") from error
