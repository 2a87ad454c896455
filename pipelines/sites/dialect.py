"""A query in DuckDB's SQL, spelt for ClickHouse. What differs in more than spelling is a macro."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import sqlglot
from sqlglot import exp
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
class Translated:
    """It reads each of its ``tables`` as `t_<name>`, which the caller defines."""

    sql: str
    tables: frozenset[str]
    joined: frozenset[str]  # Those that it joins to something.


def named(table: str) -> str:
    return _PREFIX + table


@lru_cache(512)
def tables_in(query: str) -> frozenset[str]:
    """Unlike the models', this cache is bounded: a server's queries vary without end."""
    return frozenset(tables_read(sqlglot.parse_one(query, dialect="duckdb")))


@lru_cache(512)
def translated(query: str, schema: Schema, types: tuple[tuple[str, str], ...] = ()) -> Translated:
    """``types`` are ClickHouse's, of each parameter by its name or its place from 0."""
    tree = _unwrapped(sqlglot.parse_one(query, dialect="duckdb"))
    for place, mark in enumerate(
        p for p in tree.find_all(exp.Placeholder, bfs=False) if not p.this
    ):
        mark.set("this", f"p{place}")
    columns: dict[str, object] = {name: dict.fromkeys(own, "unknown") for name, own in schema}
    # In ClickHouse an alias hides the column of its name everywhere, unless that has its table's.
    tree = qualify(tree, dialect=_KEEPING_CASE, schema=columns, validate_qualify_columns=False)
    joined = {
        join.this.name for join in tree.find_all(exp.Join) if isinstance(join.this, exp.Table)
    }
    for aggregate in list(tree.find_all(*_NULL_OVER_NO_ROWS)):
        # ClickHouse has a setting for this, which slows down every query of many groups.
        if aggregate.parent_select and not aggregate.parent_select.args.get("group"):
            aggregate.set("this", _call("toNullable", aggregate.this))
    for node in reversed(list(tree.walk(bfs=False))):
        if (spelt := _spelt(node, dict(types))) is not node:
            node.replace(spelt)
    sql = tree.sql(dialect="clickhouse", comments=False, unsupported_level=sqlglot.ErrorLevel.RAISE)
    return Translated(sql, tables_in(query), frozenset(joined))


def _unwrapped(tree: exp.Expr) -> exp.Expr:
    """`with .. select * from (query)` as one query: ClickHouse need not keep an inner order."""
    clauses = {name for name, value in tree.args.items() if value}
    if clauses != {"with_", "expressions", "from_"} or not tree.is_star:
        return tree
    inner = tree.args["from_"].this.this
    if not isinstance(inner, exp.Select) or not inner.args.get("order"):
        return tree
    inner.set("with_", exp.With(expressions=[*tree.args["with_"].expressions, *inner.ctes]))
    return inner.pop()


def _call(name: str, *arguments: exp.Expr | str) -> exp.Anonymous:
    listed = [exp.var(one) if isinstance(one, str) else one for one in arguments]
    return exp.Anonymous(this=name, expressions=listed)


def _spelt(node: exp.Expr, types: Mapping[str, str]) -> exp.Expr:
    """Its children have been spelt already."""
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
            return _cast(node)
        case exp.Filter():
            return _filtered(node.this, node.expression.this)
        case exp.Array():  # An array's values must have one type.
            return _call("tuple", *node.expressions)
        case exp.Escape():  # The backslash, which is ClickHouse's own.
            return node.this  # type: ignore[no-any-return]
    return _function(node)


def _rename_table(node: exp.Expr) -> None:
    """So that `runs.weight` is not taken for a part of a column that is called `runs`."""
    part = "table" if isinstance(node, exp.Column) else "this"
    if isinstance(node, exp.Column | exp.Table | exp.TableAlias) and (name := node.text(part)):
        node.set(part, exp.to_identifier(named(name), quoted=True))


def _function(node: exp.Expr) -> exp.Expr:
    match node:
        case exp.UnixToTime():  # Our `epoch_ms` always takes a time.
            return _call("toUnixTimestamp64Milli", node.this)
        case exp.Anonymous() if node.name.lower() == "make_timestamp_ms":
            return _call("fromUnixTimestamp64Milli", *node.expressions, "'UTC'")
        case exp.Anonymous() if node.name.lower() == "exact_quantiles":
            value, weight, *levels = node.expressions
            known, counted = _call("assumeNotNull", value), _call("assumeNotNull", weight)
            return exp.ParameterizedAgg(
                this="quantilesExactWeighted",
                expressions=levels,
                params=[known, _call("toUInt64", counted)],
            )
        case exp.IntDiv():
            return _call("intDiv", node.this, node.expression)
        case exp.Lower():
            return _call("lowerUTF8", node.this)
        case exp.LogicalOr():
            return _call("max", node.this)
        case exp.ArgMax() | exp.ArgMin():
            return _call(type(node).__name__.replace("Arg", "arg"), node.this, node.expression)
    return node


def _cast(cast: exp.Cast) -> exp.Expr:
    value, kind = cast.this, _TYPES.get(cast.to.this)
    if cast.to.is_type(exp.DataType.Type.DECIMAL):
        # DuckDB rounds to the last place, and ClickHouse cuts off.
        digits, places = (int(one.name) for one in cast.to.expressions)
        value, kind = _call("plus", value, f"5e-{places + 1}"), f"Decimal({digits}, {places})"
    if kind is None:
        raise ValueError(f"{cast.to.sql()} has no type in ClickHouse yet")
    kind = f"Nullable({kind})" if isinstance(value, exp.Null) else kind
    return _call("CAST", value, exp.Literal.string(kind))


def _filtered(aggregate: exp.Expr, condition: exp.Expr) -> exp.Expr:
    """Over no rows a sum is null, as an aggregate of nulls is."""
    value = aggregate.this
    if isinstance(value, exp.Distinct):
        return _call("uniqExactIf", *value.expressions, condition)
    kept = exp.Literal.number(1) if isinstance(value, exp.Star) else value
    aggregate.set("this", _call("if", condition, kept, exp.null()))
    return aggregate
