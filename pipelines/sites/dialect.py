"""Translates DuckDB's SQL to ClickHouse's. Macros handle the differences that go beyond syntax."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import sqlglot
from sqlglot import ErrorLevel, exp
from sqlglot.optimizer.qualify import qualify

from pipelines.models.lineage import tables_read
from pipelines.sites.tables import TIME

Schema = tuple[tuple[str, tuple[str, ...]], ...]
_PREFIX = "t_"
_KEEPING_CASE = "duckdb, normalization_strategy=case_sensitive"
_NULL_OVER_NO_ROWS = (exp.Sum, exp.Min, exp.Max, exp.Avg, exp.ArgMin, exp.ArgMax, exp.LogicalOr)
_TYPES = {
    exp.DataType.Type.TIMESTAMP: TIME,
    exp.DataType.Type.TIMESTAMPNTZ: TIME,
    exp.DataType.Type.DATE: "Date32",
    exp.DataType.Type.TEXT: "String",
    exp.DataType.Type.VARCHAR: "String",
    exp.DataType.Type.BIGINT: "Int64",
    exp.DataType.Type.INT128: "Int128",
    exp.DataType.Type.DOUBLE: "Float64",
}


@dataclass(frozen=True)
class Translation:
    """A ClickHouse query that reads its ``tables`` as `t_<name>`, which the caller defines."""

    sql: str
    tables: frozenset[str]
    joined: frozenset[str]  # The tables on the right side of a join.


def prefixed_table_name(table: str) -> str:
    return _PREFIX + table


@lru_cache(512)  # Bounded, as a server's queries vary.
def translate_query(
    query: str, schema: Schema, types: tuple[tuple[str, str], ...] = ()
) -> Translation:
    """Translate a query. ``types`` has each parameter's ClickHouse type, by name or as p0, p1..."""
    tree = _flatten_select(sqlglot.parse_one(query, dialect="duckdb"))
    tables = frozenset(tables_read(tree))
    for index, placeholder in enumerate(
        p for p in tree.find_all(exp.Placeholder, bfs=False) if not p.this
    ):
        placeholder.set("this", f"p{index}")
    columns: dict[str, object] = {name: dict.fromkeys(names, "unknown") for name, names in schema}
    # In ClickHouse an alias shadows any column of the same name, unless the column is qualified.
    tree = qualify(tree, dialect=_KEEPING_CASE, schema=columns, validate_qualify_columns=False)
    joined = {
        join.this.name for join in tree.find_all(exp.Join) if isinstance(join.this, exp.Table)
    }
    for aggregate in list(tree.find_all(*_NULL_OVER_NO_ROWS)):
        # ClickHouse has a setting for this, which slows down every query of many groups.
        if aggregate.parent_select and not aggregate.parent_select.args.get("group"):
            aggregate.set("this", _call("toNullable", aggregate.this))
    for node in reversed(list(tree.walk(bfs=False))):
        if (rewritten := _translate_node(node, dict(types))) is not node:
            node.replace(rewritten)
    sql = tree.sql("clickhouse", copy=False, comments=False, unsupported_level=ErrorLevel.RAISE)
    return Translation(sql, tables, frozenset(joined))


def _flatten_select(tree: exp.Expr) -> exp.Expr:
    """Flatten `with ... select * from (query)`, since ClickHouse may drop an inner order."""
    clauses = {name for name, value in tree.args.items() if value}
    if clauses != {"with_", "expressions", "from_"} or not tree.is_star:
        return tree
    inner = tree.args["from_"].this.this
    if not isinstance(inner, exp.Select) or not inner.args.get("order"):
        return tree
    inner.set("with_", exp.With(expressions=[*tree.args["with_"].expressions, *inner.ctes]))
    return inner.pop()


def _call(name: str, *arguments: exp.Expr | str) -> exp.Anonymous:
    listed = [exp.var(arg) if isinstance(arg, str) else arg for arg in arguments]
    return exp.Anonymous(this=name, expressions=listed)


def _translate_node(node: exp.Expr, types: Mapping[str, str]) -> exp.Expr:
    """Translate one node, whose children are already translated."""
    _rename_table(node)
    match node:
        case exp.Placeholder():
            return exp.var(f"{{{node.name}:{types[node.name]}}}")
        case exp.CTE():
            node.set("materialized", None)
        case exp.In() if field := node.args.get("field"):
            return _call("in", node.this, field)
        case exp.In() if any(item.find(exp.Column) for item in node.expressions):
            # ClickHouse 25.8 takes only constants in the list.
            return exp.paren(exp.or_(*(node.this.eq(item) for item in node.expressions)))
        case exp.Cast():
            return _translate_cast(node)
        case exp.Filter():
            return _translate_filter(node.this, node.expression.this)
        case exp.Array():  # An array's values must have one type.
            return _call("tuple", *node.expressions)
        case exp.Escape():  # The backslash is ClickHouse's default escape.
            return node.this  # type: ignore[no-any-return]
    return _translate_function(node)


def _rename_table(node: exp.Expr) -> None:
    """Prefix a table's name, so that `runs.weight` is not read as a field of a column `runs`."""
    part = "table" if isinstance(node, exp.Column) else "this"
    if isinstance(node, exp.Column | exp.Table | exp.TableAlias) and (name := node.text(part)):
        node.set(part, exp.to_identifier(prefixed_table_name(name), quoted=True))


def _translate_function(node: exp.Expr) -> exp.Expr:
    match node:
        case exp.UnixToTime():  # Our `epoch_ms` always takes a time.
            return _call("toUnixTimestamp64Milli", node.this)
        case exp.Anonymous() if node.name.lower() == "make_timestamp_ms":
            return _call("fromUnixTimestamp64Milli", *node.expressions, "'UTC'")
        case exp.Anonymous() if node.name.lower() == "exact_quantiles":
            value, weight, *levels = node.expressions
            values, weights = _call("assumeNotNull", value), _call("assumeNotNull", weight)
            return exp.ParameterizedAgg(
                this="quantilesExactWeighted",
                expressions=levels,
                params=[values, _call("toUInt64", weights)],
            )
        case exp.Median():  # ClickHouse's own `median` takes a sample.
            return _call("quantileExactInclusive", node.this)
        case exp.IntDiv():
            return _call("intDiv", node.this, node.expression)
        case exp.Lower():
            return _call("lowerUTF8", node.this)
        case exp.LogicalOr():
            return _call("max", node.this)
        case exp.ArgMax() | exp.ArgMin():
            return _call(type(node).__name__.replace("Arg", "arg"), node.this, node.expression)
    return node


def _translate_cast(cast: exp.Cast) -> exp.Expr:
    value, kind = cast.this, _TYPES.get(cast.to.this)
    if cast.to.is_type(exp.DataType.Type.DECIMAL):
        # DuckDB rounds to the last place, and ClickHouse truncates.
        digits, places = (int(arg.name) for arg in cast.to.expressions)
        value, kind = _call("plus", value, f"5e-{places + 1}"), f"Decimal({digits}, {places})"
    if kind is None:
        raise ValueError(f"{cast.to.sql()} has no type in ClickHouse yet")
    kind = f"Nullable({kind})" if isinstance(value, exp.Null) else kind
    return _call("CAST", value, exp.Literal.string(kind))


def _translate_filter(aggregate: exp.Expr, condition: exp.Expr) -> exp.Expr:
    """Rewrite `aggregate filter (where condition)` to aggregate nulls for the other rows.

    A sum over no matching rows is then null, as in DuckDB.
    """
    value = aggregate.this
    if isinstance(value, exp.Distinct):
        return _call("uniqExactIf", *value.expressions, condition)
    kept = exp.Literal.number(1) if isinstance(value, exp.Star) else value
    aggregate.set("this", _call("if", condition, kept, exp.null()))
    return aggregate
