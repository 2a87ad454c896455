"""Which folder a site belongs to: the one that knows the token of its last send.

An id would be copied with the folder. With a token, the first of two copies to send keeps the site.
"""

import secrets

import msgspec

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.sites.manifests import Pointer
from pipelines.warehouse.drafts import drafted


def require_ownership(folder: DataFolder, site: str, pointer: Pointer | None) -> None:
    if pointer and pointer.token not in _tokens(folder).get(site, ()):
        raise CloseoutError(
            f"The site {site} is sent by another data folder. Give this one another [clickhouse]"
            " site or, if it replaces that folder, run `closeout sites take-over`."
        )


def next_token(folder: DataFolder, site: str, pointer: Pointer | None) -> str:
    """It is noted before the pointer moves, so that after a kill the folder knows either token."""
    token = secrets.token_hex(16)
    known = _tokens(folder) | {site: [token, *([pointer.token] if pointer else [])]}
    folder.root.mkdir(parents=True, exist_ok=True)
    with drafted(folder.site_state) as draft:
        draft.write_bytes(msgspec.json.encode(known))
    return token


def _tokens(folder: DataFolder) -> dict[str, list[str]]:
    try:
        return msgspec.json.decode(folder.site_state.read_bytes(), type=dict[str, list[str]])
    except (FileNotFoundError, msgspec.DecodeError):
        return {}


def other_names(folder: DataFolder, site: str, pointers: dict[str, Pointer]) -> list[str]:
    """Sites that this same folder sent before it was renamed."""
    own = _tokens(folder)
    return [name for name, p in pointers.items() if name != site and p.token in own.get(name, ())]
