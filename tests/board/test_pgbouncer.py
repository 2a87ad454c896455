"""The board behind PgBouncer in transaction mode, where clients share server connections."""

import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sqlalchemy as sa

from tests.support.live_board import PERSON, POSTGRES_URL, LiveBoard, needs_postgres, on_store

PGBOUNCER = shutil.which("pgbouncer")
pytestmark = [needs_postgres, pytest.mark.skipif(not PGBOUNCER, reason="There is no PgBouncer.")]


@pytest.fixture
def pooled_url():
    url = sa.make_url(POSTGRES_URL)
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        home.chmod(0o777)  # PgBouncer refuses to run as root.
        (home / "users").write_text(f'"{url.username}" "{url.password or ""}"\n')
        (home / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={url.host or url.query['host']} port={url.port or 5432}\n"
            f"[pgbouncer]\nunix_socket_dir = {home}\nlisten_port = 6432\n"
            f"auth_type = trust\nauth_file = {home / 'users'}\n"
            "pool_mode = transaction\ndefault_pool_size = 2\nlog_connections = 0\n"
            "log_disconnections = 0\n"
        )
        user = ["--user", "postgres"] if os.geteuid() == 0 else []
        command = [PGBOUNCER, *user, home / "pgbouncer.ini"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as pooler:
            try:
                assert any("process up" in line for line in pooler.stderr)
                yield f"postgresql://{url.username}@/{url.database}?host={home}&port=6432"
            finally:
                pooler.kill()


def test_claims_are_exact_and_no_setting_remains_on_a_shared_connection(folder, pooled_url):
    with on_store("postgres") as tenant:
        os.environ["CLOSEOUT_BOARD_URL"] = pooled_url
        live = LiveBoard(folder, tenant).started("api")
        keys = [live.add() for _ in range(16)]

        with ThreadPoolExecutor(8) as pool:
            claimed = list(pool.map(lambda _: live.claim(PERSON), keys))

        assert sorted(claimed) == sorted(keys)
        live.assert_live_equals_published()
        store = live.board.store
        with store.writing() as connection:
            assert connection.exec_driver_sql("show lock_timeout").scalar() == "30s"
        with store.engine.connect() as connection:
            assert connection.exec_driver_sql("show lock_timeout").scalar() == "0"
        store.engine.dispose()
