"""What a request sends, read up to a limit."""

from urllib.parse import parse_qsl

from fastapi import Request

from pipelines.board.bodies import MAX_BODY_BYTES
from pipelines.board.errors import bad_input


async def read_body(request: Request, most: int = MAX_BODY_BYTES) -> bytes:
    too_large = bad_input("body", f"is over {most // 1024:,} KiB")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > most:
            raise too_large
    return bytes(content)


def parse_form(content: bytes) -> dict[str, str]:
    """A browser sends each line break as CR LF."""
    pairs = parse_qsl(content.decode(errors="replace"), keep_blank_values=True)
    return {name: value.replace("\r\n", "\n") for name, value in pairs}


async def form_of(request: Request) -> dict[str, str]:
    return parse_form(await read_body(request))
