"""Savings that follow from how runs ended: failures, and a cheaper model that did as well."""

from dataclasses import replace
from typing import Any

from pipelines.core.text import pluralize
from pipelines.core.vocabulary import NOT_RECORDED
from pipelines.core.wording import dollars, label, percent
from pipelines.models.sql_files import macro_sql, model_sql
from pipelines.report import cost
from pipelines.report.comparing.comparison import runs_to_compare
from pipelines.report.comparing.estimates import Z_95
from pipelines.report.comparing.verdicts import MIN_RUNS, estimates, verdicts
from pipelines.report.figures import total
from pipelines.report.spending.savings.findings import (
    Examined,
    Saving,
    Search,
    estimate_for_runs,
    saving,
)

MAX_SUCCESS_LOSS = 0.05  # "As well" means that the interval rules out a greater loss.
MAX_PAIRS = 10
MAX_COMPARED_RUNS = 1_000_000  # No further pair is started after this many.

_TOTALS = macro_sql("usage", "list_totals")
_BY_ENDING = f"""
    select outcome, error_type, {_TOTALS} from scoped_runs group by outcome, error_type
"""
_BY_MODEL = f"""
    select agent, model, repository is not null as has_repository, {_TOTALS}
    from scoped_runs where model is not null group by agent, model, has_repository
"""
_ENDED = {"failure": "failed", "error": "ended in an error", "timeout": "timed out"}
_RETRY = "Retry the failed call inside the run, so that the work before it is not paid for twice."
_SPLIT = "Split these tasks, or raise the limit so that a run that is nearly done can finish."
_ACTIONS = {
    **dict.fromkeys(("api_error", "provider_transient", "model_stream_incomplete"), _RETRY),
    **dict.fromkeys(("rate_limit", "server_error", "overloaded"), _RETRY),
    "unfinished": "Find what stops these runs before they report an ending, such as a job's limit.",
    "policy_refusal": "Reword or filter out the requests that are refused, before a run starts.",
    "reply_failed": "Retry the delivery of the reply, since the work itself was done.",
}
_INVESTIGATE = "Open the costliest of these runs, and fix the cause that they share."


def failed_runs(view: Examined) -> Search:
    rows = [row for row in view.aggregates.ask(_BY_ENDING) if row["outcome"]]
    savings = [
        saving(
            "failedRuns",
            estimate_for_runs(spent, [row], {"outcome": row["outcome"], "errorType": error}),
            f"{row['runs']:,} of the {total(rows):,} runs with an outcome ended this way, and took"
            f" {percent(spent / view.dollars)} of the spend.",
            _ACTIONS.get(error, _SPLIT if row["outcome"] == "timeout" else _INVESTIGATE),
            {"shareOfSpend": spent / view.dollars},
            ended=_ENDED[row["outcome"]],
            error=label(row["error_type"] or "no error type"),
        )
        for row in rows
        if row["outcome"] in _ENDED and (spent := float(row["cost_usd"] or 0))
        for error in [row["error_type"] or NOT_RECORDED]
    ]
    return Search(savings, cost.dollars(rows) or 0, "The rest has no run, or no outcome.")


def cheaper_models(view: Examined) -> Search:
    """Compare the most promising pairs of models, and keep the best replacement of each model."""
    query = model_sql("analyses", "model_candidates", min_runs=MIN_RUNS)
    pairs = view.aggregates.ask(query, min_dollars=view.min_dollars)
    rows, compared = view.aggregates.ask(_BY_MODEL), 0
    savings: dict[tuple[str, str], Saving] = {}
    skipped = set()
    for place, pair in enumerate(pairs):
        if (key := (pair["agent"], pair["model_a"])) in savings:
            continue
        if place >= MAX_PAIRS or compared >= MAX_COMPARED_RUNS:
            skipped.add(key)
            continue
        compared += pair["size"]
        current = [row for row in rows if (row["agent"], row["model"]) == key]
        if found := _cheaper_model(view, pair, current):
            savings[key] = found
    examined = [r for r in rows if r["has_repository"] and (r["agent"], r["model"]) not in skipped]
    advice = (
        "There was too much to compare at once. Choose one agent, or a shorter range."
        if skipped
        else "To examine the rest, give runs a model and a repository, as with `--set`."
    )
    return Search([*savings.values()], cost.dollars(examined) or 0, advice)


def _cheaper_model(
    view: Examined, pair: dict[str, Any], current: list[dict[str, Any]]
) -> Saving | None:
    """Return the saving if `compare` finds B cheaper, and B's success rate is about as high."""
    agent, a, b = pair["agent"], pair["model_a"], pair["model_b"]
    scope = replace(view.aggregates.scope, agent=agent)
    estimated = estimates(runs_to_compare(view.aggregates.snapshot, scope, "model", a, b))
    judged = verdicts(estimated)
    success, price = estimated["runSuccessRate"], estimated["dollarsPerSuccess"]
    if not (success and price and judged["dollarsPerSuccess"] == "better"):
        return None
    # Without a failure on either side there is no spread, so the rule of three bounds the loss.
    max_loss = max(Z_95 * success.error, 3 / success.runs_b) - success.difference
    if judged["runSuccessRate"] == "worse" or max_loss > MAX_SUCCESS_LOSS:
        return None
    shared = pair["repositories"]
    where = "1 repository" if shared == 1 else f"{shared:,} repositories"
    filters = {"agent": agent, "model": a}
    return saving(
        "cheaperModel",
        estimate_for_runs(pair["shared_usd"] * (1 - price.b / price.a), current, filters),
        f"In {where}, a success cost {dollars(price.b)} against {dollars(price.a)}, and"
        f" {percent(success.b)} of {pluralize(success.runs_b, 'run')} succeeded against"
        f" {percent(success.a)} of {success.runs_a:,}.",
        "Move some of this work to the cheaper model and compare again, since it may have been"
        " given the easier tasks so far.",
        {
            "dollarsPerSuccess": price.a,
            "cheaperDollarsPerSuccess": price.b,
            "runSuccessRate": success.a,
            "cheaperRunSuccessRate": success.b,
        },
        agent=agent,
        model=a,
        cheaper=b,
    )
