"""Remove forgotten people from the board and the tokens, in SQLite or PostgreSQL."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError

from pipelines.board.schema import (
    AUDITED_USERS,
    METADATA,
    TEXT_COLUMNS,
    USER_COLUMNS,
    audit,
    sign_ins,
    tokens,
    users,
)
from pipelines.board.session import Session
from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Settings
from pipelines.forgetting.erasing.traces import secure_delete_connection
from pipelines.forgetting.people import FORGOTTEN, Forgotten
from pipelines.forgetting.rows import replacements
from pipelines.operations.boards import open_tokens
from pipelines.warehouse.tables import Holds


def is_on_board(settings: Settings, forgotten: Forgotten) -> bool:
    with open_tokens(settings).reading() as session:
        return next(_erasing_statements(session, forgotten), None) is not None


def clean_board(settings: Settings, forgotten: Forgotten) -> None:
    """Anonymise forgotten users and revoke their tokens. Tasks and their history stay."""
    board = open_tokens(settings)
    with board.writing() as session:
        for statement in list(_erasing_statements(session, forgotten)):
            session.connection.execute(statement)
    # Both stores keep the old version of an updated row until they are vacuumed.
    if board.store.engine.dialect.name == "sqlite":
        with secure_delete_connection(settings.folder.board_store):
            return
    schema = f"closeout_{settings.board.tenant}"
    tables = ", ".join(f'"{schema}".{name}' for name in METADATA.tables)
    try:
        with board.store.engine.connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            connection.exec_driver_sql(f"vacuum (full, analyze) {tables}")
    except DBAPIError as error:
        cause = str(error.orig).partition("\n")[0]
        raise CloseoutError(f"{board.store.name} could not be vacuumed: {cause}") from None


def _erasing_statements(session: Session, forgotten: Forgotten) -> Iterator[sa.Executable]:
    yield from _user_statements(session, forgotten)
    declared: dict[Holds, tuple[Any, ...]] = {"user": USER_COLUMNS, "text": TEXT_COLUMNS}
    for holds, column in ((holds, c) for holds, columns in declared.items() for c in columns):
        for row in session.rows(sa.select(column).distinct()):
            if new := replacements(row, {column.name: holds}, forgotten):
                yield sa.update(column.table).where(column == row[column.name]).values(new)
    for entry in session.rows(sa.select(audit.c.id, audit.c.details)):
        details = entry["details"] or {}
        if new := replacements(details, dict.fromkeys(AUDITED_USERS, "user"), forgotten):
            yield audit.update().where(audit.c.id == entry["id"]).values(details=details | new)


def _user_statements(session: Session, forgotten: Forgotten) -> Iterator[sa.Executable]:
    """Yield statements that anonymise users. A match by e-mail keeps its id; other ids merge."""
    anonymous = {"email": None, "name": FORGOTTEN}
    for user in session.rows(users.select()):
        is_the_id = forgotten.is_user(user["id"])
        if not (is_the_id or forgotten.is_user(user["email"] or "")):
            continue
        is_own = tokens.c.user_id == user["id"]
        yield sign_ins.delete().where(sign_ins.c.token_id.in_(sa.select(tokens.c.id).where(is_own)))
        yield (
            tokens.update()
            .where(is_own, tokens.c.revoked_at.is_(None))
            .values(revoked_at=session.now)
        )
        new_id = FORGOTTEN if is_the_id else user["id"]
        yield users.delete().where(users.c.id.in_([user["id"], new_id]))
        yield users.insert().values(id=new_id, **anonymous)
