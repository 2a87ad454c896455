"""Tokens and browser sign-ins. Only a hash of each secret is stored."""

import hashlib
import re
import secrets
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

import sqlalchemy as sa

from pipelines.board.callers import ROLES, SENDER, TOKEN_PREFIX, Caller
from pipelines.board.errors import bad_input, not_found
from pipelines.board.schema import sign_ins, tokens, users
from pipelines.board.session import (
    Row,
    Session,
    agent_class_of_email,
    clean_name,
    new_id,
    quote_input,
)
from pipelines.core.json import Json
from pipelines.core.run_values import MAX_LABEL_LENGTH
from pipelines.core.settings import Flow
from pipelines.forgetting.people import FORGOTTEN
from pipelines.warehouse.formats import as_json

_WITH_USERS = tokens.select().add_columns(users.c.email, users.c.name)
_WITH_USERS = _WITH_USERS.join(users, tokens.c.user_id == users.c.id)
_VALID = _WITH_USERS.where(tokens.c.revoked_at.is_(None), tokens.c.suspended_at.is_(None))
_BY_TOKEN = _VALID.where(tokens.c.hash == sa.bindparam("hash"))
_BY_SIGN_IN = _VALID.join(sign_ins, sign_ins.c.token_id == tokens.c.id).where(
    sign_ins.c.hash == sa.bindparam("hash")
)


def check_new_token(
    name: str, role: str, projects: Sequence[str], *, is_shared: bool
) -> tuple[str, str]:
    """Return the user and the role in lower case, or raise a 400 error."""
    name, role = clean_name(name).lower(), role.strip().lower()
    if not (re.fullmatch(rf"[^\s<>]{{1,{MAX_LABEL_LENGTH}}}", name) and name.isprintable()):
        raise bad_input("user", f"must be an id of up to {MAX_LABEL_LENGTH} characters, no spaces")
    if name == FORGOTTEN:
        raise bad_input("user", f"cannot be `{FORGOTTEN}`, which stands for forgotten people")
    if role not in ROLES:
        raise bad_input("role", f"must be one of {', '.join(ROLES)}")
    if is_shared and role != SENDER:
        raise bad_input("shared", "is only for the role sender")
    if projects and role == SENDER:
        raise bad_input("project", "is not for the role sender, which cannot use the board")
    return name, role


def create_token(
    session: Session, name: str, role: str, projects: Sequence[str] = (), *, is_shared: bool = False
) -> str:
    """Create a token for the user with this id or e-mail address, and return its secret."""
    name, role = check_new_token(name, role, projects, is_shared=is_shared)
    project_ids = sorted({session.project(project)["id"] for project in projects})
    if not (user := session.user_with_email(name)):
        session.insert(users, user := {"id": new_id(), "email": name, "name": name})
    secret = TOKEN_PREFIX + secrets.token_urlsafe(32)
    token: Row = {"id": secrets.token_hex(6), "user_id": user["id"], "role": role}
    token |= {"hash": _hash(secret), "projects": project_ids, "is_shared": is_shared}
    session.insert(tokens, token | {"created_at": session.now})
    session.audit("token.created", tokenId=token["id"], userId=user["id"], role=role)
    return secret


def list_tokens(session: Session) -> list[Json]:
    columns = ("id", "user_id", "email", "role", "projects", "client_version")
    times = ("created_at", "revoked_at", "suspended_at", "last_seen_at")
    in_order = _WITH_USERS.order_by(tokens.c.created_at, tokens.c.id)
    return [
        as_json(token, *columns, *times) | {"isShared": bool(token["is_shared"])}
        for token in session.rows(in_order)
    ]


def revoke_token(session: Session, id_or_secret: str) -> str:
    """Revoke a token by its id, or by its secret as after a leak. Returns the id."""
    name = clean_name(id_or_secret)
    token = session.find(tokens, id=name) or session.find(tokens, hash=_hash(name))
    if not token:
        what = (
            "matches that secret"
            if name.startswith(TOKEN_PREFIX)
            else f"has the id {quote_input(name[:12])}"
        )
        raise not_found(f"No token {what}. See `closeout token list`.")
    if not token["revoked_at"]:
        session.update(tokens, {"revoked_at": session.now}, id=token["id"])
        session.delete(sign_ins, token_id=token["id"])
        session.audit("token.revoked", tokenId=token["id"])
    return str(token["id"])


def suspend_tokens(connection: sa.Connection, now: datetime) -> int:
    """Suspend and count all unrevoked tokens, since a restored backup lacks later revocations."""
    connection.execute(sign_ins.delete())
    unrevoked = tokens.update().where(tokens.c.revoked_at.is_(None))
    return connection.execute(unrevoked, {"suspended_at": now}).rowcount


def resume_tokens(session: Session) -> list[Json]:
    """Turn on every suspended token that has not been revoked, and list them."""
    resumed = [t for t in list_tokens(session) if t["suspendedAt"] and not t["revokedAt"]]
    session.update(tokens, {"suspended_at": None})
    for token in resumed:
        session.audit("token.resumed", tokenId=token["id"])
    return [token | {"suspendedAt": None} for token in resumed]


def caller_for_token(
    connection: sa.Connection, flow: Flow, secret: str, *, is_sign_in: bool = False
) -> Caller | None:
    query = _BY_SIGN_IN if is_sign_in else _BY_TOKEN
    if not (token := connection.execute(query, {"hash": _hash(secret)}).first()):
        return None
    name = token.name or token.email
    if token.role == SENDER:
        caller = Caller(token.user_id, SENDER, frozenset(), name, token.id)
        return replace(caller, sender=token.email, is_shared=token.is_shared)
    projects = frozenset(token.projects) or None
    is_agent = bool(agent_class_of_email(token.email, flow))
    return Caller(token.user_id, token.role, projects, name, token.id, is_agent)


def sign_in(session: Session) -> str:
    """Start a browser sign-in and return its cookie's secret, so no browser keeps the token."""
    secret = secrets.token_urlsafe(32)
    session.insert(sign_ins, {"hash": _hash(secret), "token_id": session.caller.token_id})
    return secret


def sign_out(session: Session, secret: str) -> None:
    session.delete(sign_ins, hash=_hash(secret))


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
