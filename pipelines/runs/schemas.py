"""What must hold for ``runs`` and ``reviews`` before anything is published."""

from dataclasses import replace
from functools import partial

import polars as pl

from pipelines.core import vocabulary as words
from pipelines.models.catalog import EXAMPLES_SHOWN, find_rows
from pipelines.models.rules import Rule, RuleSchema, one_of, required
from pipelines.producers.switchboard.points import MAX_WEIGHT
from pipelines.producers.switchboard.schemas import error_type_matches_outcome
from pipelines.warehouse.connection import Connection, identifier
from pipelines.warehouse.frames import batches
from pipelines.warehouse.incremental import runs_to_check
from pipelines.warehouse.tables import Check, Finding

_workspace, _reason = pl.col("workspace"), pl.col("setup_reason")
_is_from_point = pl.col("state") == "fromPoint"
_run_id = pl.col("run_id")
_is_switchboards = pl.col("producer") == words.SWITCHBOARD


def _of_switchboard(rule: Rule) -> Rule:
    """Other producers have words of their own, and leave out what they do not know."""
    return replace(rule, holds=~_is_switchboards | rule.holds)


_is_well_formed = (
    pl.when(_is_switchboards)
    .then(_run_id.str.contains(f"^{words.RUN_ID_PATTERN}$"))
    .otherwise(_run_id.str.starts_with(pl.col("producer") + ":"))
)
_SHARED_RULES = [
    *map(required, ("run_id", "producer", "finished_at", "finished_on", "weight")),
    Rule("run_id", "run_id", "is not well formed for its producer", _is_well_formed),
    Rule("weight", "weight", "is out of range", pl.col("weight").is_between(1, MAX_WEIGHT)),
    _of_switchboard(one_of("surface", words.SURFACES)),
]


def _of_closes(column: str, problem: str, holds: pl.Expr) -> Rule:
    """A point's words are taken as written, so this binds only rows worked out from a close."""
    return Rule(column, column, problem, _is_from_point | holds)


def _not_negative(column: str) -> list[Rule]:
    return [
        _of_switchboard(required(column)),
        Rule(column, column, "is negative", pl.col(column) >= 0),
    ]


_no_error_on_success, _error_on_failure = error_type_matches_outcome()
RUNS = RuleSchema(
    "runs",
    [
        *_SHARED_RULES,
        *map(required, ("state", "is_time_estimated")),
        _of_switchboard(required("status")),
        _of_switchboard(one_of("error_type", words.ERROR_TYPES)),
        *_not_negative("wall_ms"),
        one_of("state", ("closed", "fromPoint", "swept")),
        one_of("dominant_friction", words.FRICTIONS),
        *(
            one_of(name, words.VOCABULARIES[name])
            for name in (
                *("status", "outcome", "workspace", "setup_reason", "start_kind"),
                *("route_class", "reply", "lineage"),
            )
        ),
        _no_error_on_success,
        _of_switchboard(_error_on_failure),
        _of_switchboard(_of_closes("outcome", "is missing", pl.col("outcome").is_not_null())),
        _of_closes("weight", "is not 1", pl.col("weight") == 1),
        _of_closes(
            "workspace",
            "must be none for a lost word, and only then",
            _workspace.eq_missing("none")
            == _reason.is_in(list(words.LOST_REASONS)).fill_null(False),
        ),
        _of_closes(
            "setup_reason",
            "must be a fallback word for a cold start, and only then",
            pl.col("start_kind").eq_missing("cold")
            == _reason.is_in(list(words.FALLBACK_REASONS)).fill_null(False),
        ),
    ],
)
REVIEWS = RuleSchema(
    "reviews",
    [
        *_SHARED_RULES,
        required("verdict"),
        one_of("verdict", words.VOCABULARIES["verdict"]),
        Rule("pull_request", "pull_request", "is below 1", pl.col("pull_request") >= 1),
        *_not_negative("duration_ms"),
        *_not_negative("findings"),
        *(rule for word in words.SEVERITIES for rule in _not_negative(f"{word}_findings")),
    ],
)


def pandera_checks(table: str, schema: RuleSchema) -> tuple[Check, ...]:
    about = "Known words, required values and invariants, by the table's Pandera schema."
    repeated = partial(find_rows, f"select run_id from {table} group by run_id having count(*) > 1")
    return (
        Check("pandera_schema", about, run=partial(_broken_rules, table, schema)),
        Check("one_row_for_each_run_id", "No run is counted twice.", run=repeated),
    )


def _broken_rules(table: str, schema: RuleSchema, connection: Connection) -> Finding:
    columns = ", ".join(map(identifier, schema.columns))
    count, examples = 0, []
    for frame in batches(connection, f"select {columns} from {table}"):
        for position, rule, value in schema.failures(frame):
            count += 1
            if count <= EXAMPLES_SHOWN:
                run_id, problem = frame.item(position, "run_id"), f"{rule.field} {rule.problem}"
                examples.append({"run_id": run_id, "problem": problem, "value": value})
    return Finding(count, examples)


def _ids_without_rows(connection: Connection) -> Finding:
    query = f"""
        select run_id
        from (select run_id, true as has_row from runs)
        full join (
            select run_id, true as is_due from run_states
            where event_id is not null and {runs_to_check(connection)}
        ) using (run_id)
        where has_row is null or is_due is null
    """
    return find_rows(query, connection)


EVERY_ID_HAS_A_ROW = Check(
    "every_resolved_id_has_a_row",
    "The rows are exactly the ids that are closed, swept or known from a point.",
    run=_ids_without_rows,
)
