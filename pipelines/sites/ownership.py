"""Which folder a site belongs to: the one that knows the token of its last send.

An id would be copied with the folder. With a token, the first of two copies to send keeps the site.
"""

import secrets

import msgspec

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.sites.manifests import Pointer
from pipelines.warehouse.atomic_files import atomic_write


def own_pointer(folder: DataFolder, site: str, pointers: dict[str, Pointer]) -> Pointer | None:
    """Refuses a site that another folder sends, and a folder that was sent under another name."""
    tokens = _tokens(folder)
    own = [name for name, pointer in pointers.items() if pointer.token in tokens.get(name, ())]
    if site in pointers and site not in own:
        raise CloseoutError(
            f"The site {site} is sent by another data folder. Give this one another [clickhouse]"
            " site or, if it replaces that folder, run `closeout sites take-over`."
        )
    if other := next((name for name in own if name != site), None):
        raise CloseoutError(
            f"This folder's runs are in ClickHouse as the site {other}, and would count twice."
            f" Run `closeout sites remove {other}` first."
        )
    return pointers.get(site)


def next_token(folder: DataFolder, site: str, pointer: Pointer | None) -> str:
    """It is noted before the pointer moves, so that after a kill the folder knows either token."""
    token = secrets.token_hex(16)
    known = _tokens(folder) | {site: [token, *([pointer.token] if pointer else [])]}
    folder.root.mkdir(parents=True, exist_ok=True)
    with atomic_write(folder.site_state) as draft:
        draft.write_bytes(msgspec.json.encode(known))
    return token


def _tokens(folder: DataFolder) -> dict[str, list[str]]:
    try:
        return msgspec.json.decode(folder.site_state.read_bytes(), type=dict[str, list[str]])
    except (FileNotFoundError, msgspec.DecodeError):
        return {}
