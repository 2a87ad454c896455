"""The checks that ``runs`` and ``reviews`` must pass before anything is published."""

from dataclasses import replace
from functools import partial

import polars as pl

from pipelines.core import vocabulary as vocabulary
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
_is_switchboard = pl.col("producer") == vocabulary.SWITCHBOARD


def _switchboard_only(rule: Rule) -> Rule:
    """Limit a rule to Switchboard's rows. Other producers use other values, or omit them."""
    return replace(rule, holds=~_is_switchboard | rule.holds)


_is_well_formed = (
    pl.when(_is_switchboard)
    .then(_run_id.str.contains(f"^{vocabulary.RUN_ID_PATTERN}$"))
    .otherwise(_run_id.str.starts_with(pl.col("producer") + ":"))
)
_SHARED_RULES = [
    *map(required, ("run_id", "producer", "finished_at", "finished_on", "weight")),
    Rule("run_id", "run_id", "is not well formed for its producer", _is_well_formed),
    Rule("weight", "weight", "is out of range", pl.col("weight").is_between(1, MAX_WEIGHT)),
    _switchboard_only(one_of("surface", vocabulary.SURFACES)),
]


def _close_rule(column: str, problem: str, holds: pl.Expr) -> Rule:
    """Return a rule that skips rows from metrics points, whose values are taken as written."""
    return Rule(column, column, problem, _is_from_point | holds)


def _not_negative(column: str) -> list[Rule]:
    """Return the rules that a column is at least 0, and is present in Switchboard's rows."""
    return [
        _switchboard_only(required(column)),
        Rule(column, column, "is negative", pl.col(column) >= 0),
    ]


_no_error_on_success, _error_on_failure = error_type_matches_outcome()
RUNS = RuleSchema(
    "runs",
    [
        *_SHARED_RULES,
        *map(required, ("state", "is_time_estimated")),
        _switchboard_only(required("status")),
        _switchboard_only(one_of("error_type", vocabulary.ERROR_TYPES)),
        *_not_negative("wall_ms"),
        one_of("state", ("closed", "fromPoint", "swept")),
        one_of("dominant_friction", vocabulary.FRICTIONS),
        *(
            one_of(name, vocabulary.VOCABULARIES[name])
            for name in (
                *("status", "outcome", "workspace", "setup_reason", "start_kind"),
                *("route_class", "reply", "lineage"),
            )
        ),
        _no_error_on_success,
        _switchboard_only(_error_on_failure),
        _switchboard_only(_close_rule("outcome", "is missing", pl.col("outcome").is_not_null())),
        _close_rule("weight", "is not 1", pl.col("weight") == 1),
        _close_rule(
            "workspace",
            "must be none exactly when setup_reason is a lost workspace",
            _workspace.eq_missing("none")
            == _reason.is_in(list(vocabulary.LOST_REASONS)).fill_null(False),
        ),
        _close_rule(
            "setup_reason",
            "must be a fallback reason exactly when the start is cold",
            pl.col("start_kind").eq_missing("cold")
            == _reason.is_in(list(vocabulary.FALLBACK_REASONS)).fill_null(False),
        ),
    ],
)
REVIEWS = RuleSchema(
    "reviews",
    [
        *_SHARED_RULES,
        required("verdict"),
        one_of("verdict", vocabulary.VOCABULARIES["verdict"]),
        Rule("pull_request", "pull_request", "is below 1", pl.col("pull_request") >= 1),
        *_not_negative("duration_ms"),
        *_not_negative("findings"),
        *(
            rule
            for severity in vocabulary.SEVERITIES
            for rule in _not_negative(f"{severity}_findings")
        ),
    ],
)


def pandera_checks(table: str, schema: RuleSchema) -> tuple[Check, ...]:
    """Return a table's two checks: its Pandera schema, and one row for each run id."""
    description = "Rows meet the Pandera schema's accepted values, required columns and rules."
    repeated = partial(find_rows, f"select run_id from {table} group by run_id having count(*) > 1")
    return (
        Check("pandera_schema", description, run=partial(_broken_rules, table, schema)),
        Check("one_row_for_each_run_id", "No run is counted twice.", run=repeated),
    )


def _broken_rules(table: str, schema: RuleSchema, connection: Connection) -> Finding:
    """Validate the table in batches, and return the number of failures with examples."""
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
    """Find ids that should be in ``runs`` but are missing, and ids that should not be there."""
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
    "`runs` has exactly the ids whose state is `closed`, `swept` or `fromPoint`.",
    run=_ids_without_rows,
)
