"""The route that offers the push client. It needs no token, because installers send none."""

from functools import cache

from fastapi import APIRouter, Response

from pipelines.client.versions import WHEEL_PATH, client_version
from pipelines.client.wheel import build_wheel

router = APIRouter()
_wheel = cache(build_wheel)


@router.head(WHEEL_PATH, include_in_schema=False)
@router.get(WHEEL_PATH, response_class=Response)
def client_wheel() -> Response:
    """The push client that matches this server, for pipx or uvx."""
    headers = {"Cache-Control": "no-cache", "ETag": f'"{client_version()}"'}
    return Response(_wheel(), headers=headers, media_type="application/zip")
