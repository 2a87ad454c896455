"""The tables that say who a run's requester is, and which labels a person or a rule adds."""

import re
from datetime import date, datetime, timedelta
from functools import partial
from pathlib import Path

from pipelines.core.goals import DIMENSIONS
from pipelines.core.plans import plan_rows
from pipelines.core.settings import Settings
from pipelines.core.zones import day_start
from pipelines.forgetting.people import read_forgotten
from pipelines.ingest.people_file import read_people
from pipelines.models.python_tables import PythonTables
from pipelines.models.sql_files import macro_sql
from pipelines.warehouse.connection import Connection, has_rows
from pipelines.warehouse.tables import Lineage, Table

_TABLES = PythonTables(Path(__file__).with_name("people.yml"), "people")
_EARLIEST, _LATEST = date(1900, 1, 1), date(9000, 1, 1)  # Exports write 9999-12-31 for no end.


def people_tables(settings: Settings) -> list[Table]:
    rule_lineage = with_person_ids({})
    return [
        _TABLES.table("people", partial(_fill_people, settings), kind="csv"),
        _TABLES.table("label_rules", partial(_fill_rules, settings), rule_lineage, kind="python"),
        _TABLES.table("plans", partial(_fill_plans, settings), kind="python"),
    ]


def with_person_ids(lineage: Lineage) -> Lineage:
    """Add to a table's lineage that its ``requester`` is resolved by ``people``."""
    inputs = [*lineage.get("requester", ()), ("people", "id"), ("people", "aliases")]
    return {**lineage, "requester": inputs}


def resolve_requesters(connection: Connection, table: str) -> None:
    """Replace each alias in the table's ``requester`` with the person's id."""
    if has_rows(connection, "people"):
        connection.execute(
            f"update {table} set requester = person_id from {macro_sql('people', 'person_ids')}"
            " where lower(requester) = alias and requester <> person_id"
        )


def _fill_people(settings: Settings, connection: Connection, _clock: datetime) -> None:
    """Store each row of ``people.csv``, except those of people who were forgotten."""
    forgotten, zone, rows = read_forgotten(settings.folder), settings.report.time_zone, []
    for person in read_people(settings):
        if any(map(forgotten.includes, person.spellings)):
            continue
        rows += [
            {
                "id": person.id,
                "name": period.name or None,
                "aliases": person.aliases,
                "from_on": period.first if period.first > _EARLIEST else None,
                "to_on": period.last if period.last < _LATEST else None,
                "from_at": day_start(max(period.first, _EARLIEST), zone),
                "until_at": day_start(min(period.last, _LATEST) + timedelta(days=1), zone),
                "plan": period.plan or None,
                "labels": [{"k": k, "v": forgotten.scrub(v)} for k, v in period.labels.items()],
            }
            for period in person.periods
        ]
    if rows:
        connection.execute(
            "insert into people by name select * replace"
            " (map_from_entries(labels::struct(k varchar, v varchar)[]) as labels)"
            " from (select unnest(?, max_depth := 2))",
            [rows],
        )


def _fill_plans(settings: Settings, connection: Connection, _clock: datetime) -> None:
    for row in plan_rows(settings.plans):
        connection.execute("insert into plans values (?, ?, ?)", row)


def _fill_rules(settings: Settings, connection: Connection, _clock: datetime) -> None:
    """Store each label that a ``[[labels]]`` rule sets, with the rule's patterns for LIKE."""
    if not settings.labels:
        return
    forgotten = read_forgotten(settings.folder)
    ids = dict(connection.execute(f"from {macro_sql('people', 'person_ids')}").fetchall())
    for place, rule in enumerate(settings.with_people(ids, {}).labels):
        patterns = {
            name: re.sub(r"[%_\\]", r"\\\g<0>", text).replace("*", "%")
            for name, text in rule.patterns
        }
        if forgotten.includes(dict(rule.patterns).get("requester", "")):
            continue
        for name, value in rule.labels.items():
            row = [place, name, forgotten.scrub(value), *map(patterns.get, DIMENSIONS)]
            connection.execute(f"insert into label_rules values ({', '.join('?' * len(row))})", row)
