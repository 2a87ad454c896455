"""What a restore does to a board and its tokens."""

import gzip
import json

import pytest

from pipelines.board.tokens import revoke_token
from pipelines.core.errors import CloseoutError
from pipelines.operations.backup import back_up
from pipelines.operations.restore import restore, steps_after_restore
from tests.board.test_store import FORMAT_1
from tests.support.command import closeout
from tests.support.folder import Folder
from tests.support.live_board import BOSS, CODER, FIXER, PERSON, LiveBoard, needs_postgres, on_store


def test_restored_tokens_stay_off_until_they_are_resumed(folder, tmp_path):
    live = LiveBoard(folder, "default").started("api")
    live.client.post("/sign-in", data={"token": live.tokens[BOSS]})
    with live.board.writing() as session:
        revoke_token(session, live.tokens[FIXER])
    back_up(folder.settings, tmp_path / "backup", print)
    restored = LiveBoard(Folder(tmp_path / "new"), "default")
    restored.folder.settings.folder.settings_file.unlink()
    restore(tmp_path / "backup", restored.folder.settings.folder)
    here = ["--dir", restored.folder.root]

    def admitted():
        tokens = live.tokens.items()
        return {
            user for user, token in tokens if restored.send("GET", "/flow", by=token).is_success
        }

    assert admitted() == set()
    assert "token resume" in steps_after_restore(restored.folder.settings.folder)[0]
    assert closeout("board", "token", "revoke", live.tokens[CODER], *here).code == 0
    resumed = closeout("board", "token", "resume", "--json", *here).json
    assert {token["email"] for token in resumed} == admitted() == {BOSS, PERSON}
    assert restored.contents()["sign_ins"] == []
    assert "Suspended 2 tokens" in closeout("board", "token", "suspend", *here).out
    assert admitted() == set()


def test_the_tokens_of_a_backup_in_format_1_are_suspended_too(folder, tmp_path):
    folder.settings.folder.board_store.write_bytes(gzip.decompress(FORMAT_1.read_bytes()))
    back_up(folder.settings, tmp_path / "backup", print)
    restored = Folder(tmp_path / "new")
    restore(tmp_path / "backup", restored.settings.folder)

    tokens = closeout("board", "token", "list", "--json", "--dir", restored.root).json
    assert {bool(token["suspendedAt"]) for token in tokens} == {True}


@needs_postgres
@pytest.mark.parametrize("has_marker", [True, False])
def test_a_board_in_postgresql_is_asked_for_and_keeps_its_tokens(
    folder, tmp_path, monkeypatch, has_marker
):
    backup, restored = tmp_path / "backup", Folder(tmp_path / "new").settings.folder
    with on_store("postgres") as tenant:
        live = LiveBoard(folder, tenant).started("api")
        live.refresh()
        back_up(folder.settings, backup, print)
        if not has_marker:  # As the first release wrote it.
            manifest = json.loads((backup / "manifest.json").read_text())
            del manifest["sha256"]["files/.board"]
            (backup / "manifest.json").write_text(json.dumps(manifest))

        with monkeypatch.context() as without_url:
            without_url.delenv("CLOSEOUT_BOARD_URL")
            with pytest.raises(CloseoutError, match="set CLOSEOUT_BOARD_URL"):
                restore(backup, restored)
            closeout("flow", "ready", "--dir", restored.root).assert_refused("CLOSEOUT_BOARD_URL")

        restore(backup, restored)
        assert not restored.restore_marker.exists()
        assert live.add() == "API-1"
