"""Calls the board for a command, either in the data folder or on a server."""

import json
import os
from pathlib import Path
from typing import Any

from pipelines.board.callers import OPERATOR, TOKEN_VARIABLE, Caller
from pipelines.board.calls import FIND_TASK, Call
from pipelines.board.errors import BoardError
from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.json import Json
from pipelines.core.settings import load_settings
from pipelines.core.transport import may_use_proxy, refuse_plain_http
from pipelines.operations.boards import open_board, open_tokens

TIMEOUT_SECONDS = 90  # Longer than the longest wait for an answer.


def local_caller(folder: DataFolder) -> Caller:
    """Return the user of CLOSEOUT_BOARD_TOKEN, or the operator if it is unset or no token exists.

    An empty token is refused, so that a mistake cannot make an agent the operator.
    """
    if TOKEN_VARIABLE not in os.environ or not folder.has_tokens:
        return OPERATOR
    return open_tokens(load_settings(folder.root)).caller(os.environ[TOKEN_VARIABLE])


def call_board(
    call: Call, body: Json, names: dict[str, str], url: str | None, directory: Path | None
) -> Any:
    import anyio

    if url:
        if "task" in names:  # A task's URL includes its project.
            task = _request(url, "GET", FIND_TASK.address(**names), {})
            names = names | {"project": task["projectId"], "task": task["id"]}
        return _request(url, call.method, call.address(**names), body)
    settings = load_settings(directory)
    board, caller = open_board(settings), local_caller(settings.folder)
    return anyio.run(board.answer, caller, call, body, names)[0]


def _request(url: str, method: str, path: str, body: Json) -> Any:
    import httpx

    refuse_plain_http(url, "--url")
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    payload: Json = {"params": body} if method == "GET" else {"content": json.dumps(body)}
    try:
        with httpx.Client(timeout=TIMEOUT_SECONDS, trust_env=may_use_proxy(url)) as client:
            response = client.request(method, url.rstrip("/") + path, headers=headers, **payload)
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        # The error's text is omitted, because it can contain the token or a password.
        raise CloseoutError(
            f"The server at --url gave no answer ({type(error).__name__})."
        ) from None
    try:
        answer = response.json()
        if response.is_success:
            return answer["data"]
        raise BoardError(response.status_code, answer["code"], answer["error"], **answer["details"])
    except (ValueError, KeyError, TypeError):
        message = (
            f"--url answered {response.status_code}, but not as a Closeout board. Check the URL."
        )
        raise CloseoutError(message) from None
