"""Decides which data folder owns a site: the folder that has the token of the site's last send.

A fixed id would be copied with the folder. With tokens, the first copy to send keeps the site.
"""

import secrets

import msgspec

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.sites.manifests import Pointer
from pipelines.warehouse.atomic_files import atomic_write


def own_pointer(folder: DataFolder, site: str, pointers: dict[str, Pointer]) -> Pointer | None:
    """Return the site's pointer, raising if another folder owns it or this one has another name."""
    tokens = _read_tokens(folder)
    owned = [name for name, pointer in pointers.items() if pointer.token in tokens.get(name, ())]
    if site in pointers and site not in owned:
        raise CloseoutError(
            f"The site {site} is sent by another data folder. Give this folder another [clickhouse]"
            " site or, if it replaces that folder, run `closeout sites take-over`."
        )
    if other := next((name for name in owned if name != site), None):
        raise CloseoutError(
            f"This folder's runs are in ClickHouse as the site {other}, and would count twice."
            f" Run `closeout sites remove {other}` first."
        )
    return pointers.get(site)


def next_token(folder: DataFolder, site: str, pointer: Pointer | None) -> str:
    """Create and save the next send's token, keeping the current one in case the send is killed."""
    token = secrets.token_hex(16)
    tokens = _read_tokens(folder) | {site: [token, *([pointer.token] if pointer else [])]}
    folder.root.mkdir(parents=True, exist_ok=True)
    with atomic_write(folder.site_state) as draft:
        draft.write_bytes(msgspec.json.encode(tokens))
    return token


def _read_tokens(folder: DataFolder) -> dict[str, list[str]]:
    try:
        return msgspec.json.decode(folder.site_state.read_bytes(), type=dict[str, list[str]])
    except (FileNotFoundError, msgspec.DecodeError):
        return {}
