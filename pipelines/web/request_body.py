"""Reads a request's body, up to a size limit."""

from urllib.parse import parse_qsl

from fastapi import Request

from pipelines.board.bodies import MAX_BODY_BYTES
from pipelines.board.errors import bad_input

FORM_PATHS = ("/tasks/", "/board/")  # The pages whose forms hold text that must not be lost.
_MAX_FORM_BYTES = 2 * MAX_BODY_BYTES  # A form takes up to nine bytes for a character.


async def read_body(request: Request, max_bytes: int = MAX_BODY_BYTES) -> bytes:
    too_large = bad_input("body", f"is over {max_bytes // 1024:,} KiB")
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise too_large
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > max_bytes:
            raise too_large
    return bytes(content)


def parse_form(content: bytes) -> dict[str, str]:
    """Decode a posted form. A browser's CR LF line breaks become LF."""
    pairs = parse_qsl(content.decode(errors="replace"), keep_blank_values=True)
    return {name: value.replace("\r\n", "\n") for name, value in pairs}


async def read_form(request: Request) -> dict[str, str]:
    return parse_form(await read_body(request, _MAX_FORM_BYTES))
