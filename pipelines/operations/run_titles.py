"""Titles of GitHub runs that formats 3 and 4 stored as agents' names, which an upgrade removes."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec
import polars as pl

from pipelines.core.folder import DataFolder
from pipelines.forgetting.erasing.files import rewrite_own_files
from pipelines.ingest.discovery import examine
from pipelines.producers.fact_tables import as_frame
from pipelines.producers.facts import Close
from pipelines.producers.github import PRODUCER, WORKFLOW_FILE_ENDING, WORKFLOW_RUNS
from pipelines.producers.reading import findings
from pipelines.producers.recognition import split
from pipelines.warehouse.connection import Connection, table_names
from pipelines.warehouse.frames import append

# A stored name does not say whether it is a title. Where its file is gone, it is taken for a
# workflow's name if it is as short as one, or if more runs have it than would share a title.
MOST_WORDS_IN_A_NAME = 3
RUNS_THAT_PROVE_A_NAME = 5

_PULLED_FILES = "inbox/github/"  # The source always knew the workflow's own name.

Names = dict[str, str | None]  # By run id.


def remove_run_titles(connection: Connection, folder: DataFolder) -> dict[str, str]:
    """Renames the runs in a warehouse of any format. Returns each removed text with its new name.

    The old text stays in freed blocks until the caller copies the warehouse into a new file.
    """
    if "raw_run_facts" not in table_names(connection):
        return {}
    if not (names := _corrected_names(connection, folder)):
        return {}
    # What `closeout push` sent is also in the receiver's own files.
    rewrite_own_files(folder, partial(_renamed_lines, names))
    connection.execute("create or replace temp table run_names (run_id varchar, name varchar)")
    columns = {"run_id": pl.String, "name": pl.String}
    append(connection, "run_names", pl.DataFrame(list(names.items()), columns, orient="row"))
    renamed = connection.execute(
        "select distinct default_agent, coalesce(run_names.name, 'unknown')"
        " from raw_run_facts inner join run_names using (run_id) order by all"
    ).fetchall()
    connection.execute("""
        update raw_run_facts set default_agent = run_names.name
        from run_names where raw_run_facts.run_id = run_names.run_id;
        drop table run_names
    """)
    in_use = connection.execute("select distinct unnest([agent, default_agent]) from raw_run_facts")
    kept = {name for (name,) in in_use.fetchall()}
    return {old: new for old, new in renamed if old and old not in kept}


def _corrected_names(connection: Connection, folder: DataFolder) -> Names:
    stored = connection.execute(
        "select distinct run_id, default_agent, file from raw_run_facts"
        " where producer = ? and run_id is not null and default_agent is not null order by all",
        [PRODUCER],
    ).fetchall()
    files = connection.execute(
        "select distinct file from raw_file_reads where format = ? order by file",
        [WORKFLOW_RUNS.name],
    ).fetchall()
    known = _names_in_files(folder, (file for (file,) in files))
    known |= {run_id: name for run_id, name, file in stored if file.startswith(_PULLED_FILES)}
    proven = set(known.values())
    uses = Counter(name for _, name in {(run_id.split("#")[0], name) for run_id, name, _ in stored})

    def correct_name(run_id: str, name: str) -> str | None:
        if run_id in known or name in proven:
            return known.get(run_id, name)
        if len(name.split()) > MOST_WORDS_IN_A_NAME and uses[name] < RUNS_THAT_PROVE_A_NAME:
            return None
        return name if "/" in name else WORKFLOW_FILE_ENDING.sub("", name)

    corrected = ((run_id, name, correct_name(run_id, name)) for run_id, name, _ in stored)
    return {run_id: correct for run_id, name, correct in corrected if correct != name}


def _names_in_files(folder: DataFolder, files: Iterable[str]) -> Names:
    closes: list[Close] = []
    for name in files:
        with suppress(OSError):
            for work in split(examine(folder, folder.root / name)):
                closes += (fact for _, fact, _ in findings(work) if isinstance(fact, Close))
    # As a frame, they are spelled as they are stored.
    return dict(as_frame(Close, closes).select("run_id", "default_agent").iter_rows())


def _renamed_lines(names: Names, path: Path) -> bytes:
    return b"".join(_renamed(line, names) for line in path.read_bytes().splitlines(keepends=True))


def _renamed(line: bytes, names: Names) -> bytes:
    if f'"{PRODUCER}:'.encode() not in line:
        return line
    try:
        bundle = msgspec.json.decode(line)
    except msgspec.DecodeError:
        return line  # It was cut off by a kill, and was never acknowledged.
    closes = [f for f in bundle.get("facts", ()) if f["fact"] == "close" and f["run_id"] in names]
    for close in closes:
        close["default_agent"] = names[close["run_id"]]
    return msgspec.json.encode(bundle) + b"\n" if closes else line
