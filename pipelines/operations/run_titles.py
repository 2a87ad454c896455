"""Find the GitHub run titles that formats 3 and 4 stored as agent names, for the upgrade."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

from pipelines.core.folder import DataFolder
from pipelines.ingest.discovery import stat_input_file
from pipelines.producers.fact_tables import as_frame
from pipelines.producers.facts import Close
from pipelines.producers.github import PRODUCER, WORKFLOW_FILE_ENDING, WORKFLOW_RUNS
from pipelines.producers.reading import read_work
from pipelines.producers.recognition import split_into_work
from pipelines.warehouse.connection import Connection, table_names

# Without the original file, a title looks like a workflow name. A stored name counts as a
# workflow name if it is short, or if many runs share it.
MAX_NAME_WORDS = 3
MIN_RUNS_SHARING_A_NAME = 5

_PULLED_FILES = "inbox/github/"  # Pulled files always had the real workflow name.

AgentNames = Mapping[str, str | None]  # By run id.


def find_run_titles(
    connection: Connection, folder: DataFolder
) -> tuple[AgentNames, dict[str, str]]:
    """Return corrected agent names by run id, and a replacement for each title that is removed."""
    if "raw_run_facts" not in table_names(connection):
        return {}, {}
    stored = connection.execute(
        "select distinct run_id, default_agent, file from raw_run_facts"
        " where producer = ? and run_id is not null and default_agent is not null order by all",
        [PRODUCER],
    ).fetchall()
    true_names = _names_in_files(connection, folder)
    true_names |= {run_id: name for run_id, name, file in stored if file.startswith(_PULLED_FILES)}
    workflows = set(true_names.values())
    uses = Counter(name for _, name in {(run_id.split("#")[0], name) for run_id, name, _ in stored})

    def correct_name(run_id: str, name: str) -> str | None:
        if run_id in true_names or name in workflows:
            return true_names.get(run_id, name)
        if len(name.split()) > MAX_NAME_WORDS and uses[name] < MIN_RUNS_SHARING_A_NAME:
            return None
        return name if "/" in name else WORKFLOW_FILE_ENDING.sub("", name)

    corrected = ((run_id, name, correct_name(run_id, name)) for run_id, name, _ in stored)
    changes = [(run_id, old, new) for run_id, old, new in corrected if new != old]
    names = {run_id: new for run_id, _, new in changes}
    unchanged = connection.execute(
        "select distinct unnest([agent, if(run_id in (select unnest(?)), null, default_agent)])"
        " from raw_run_facts",
        [list(names)],
    ).fetchall()
    kept = {*names.values(), *(name for (name,) in unchanged)}
    return names, {old: new or "unknown" for _, old, new in changes if old and old not in kept}


def _names_in_files(connection: Connection, folder: DataFolder) -> dict[str, str | None]:
    query = "select distinct file from raw_file_reads where format = ? order by file"
    closes: list[Close] = []
    for (name,) in connection.execute(query, [WORKFLOW_RUNS.name]).fetchall():
        with suppress(OSError):
            for work in split_into_work(stat_input_file(folder, folder.root / name)):
                closes += (fact for _, fact, _ in read_work(work) if isinstance(fact, Close))
    # Building the frame normalises the names as the loader does.
    return dict(as_frame(Close, closes).select("run_id", "default_agent").iter_rows())
