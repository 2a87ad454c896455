"""A comparison in words, the same on the page and in the terminal."""

from collections.abc import Callable, Mapping

from pipelines.core.text import counted
from pipelines.core.wording import NO_DATA, dollars, duration, percent
from pipelines.report.comparing.verdicts import FEWEST_RUNS, METRICS
from pipelines.report.shapes.comparison import Compared, ComparedMetric, Comparison, Side

TITLES: dict[ComparedMetric, str] = {
    "runSuccessRate": "Run success rate",
    "p50Ms": "Median duration",
    "dollarsPerSuccess": "Cost of a success",
}
SHOW: dict[ComparedMetric, Callable[[float | None], str]] = {
    "runSuccessRate": percent,
    "p50Ms": duration,
    "dollarsPerSuccess": dollars,
}
_DOES = {
    ("runSuccessRate", "better"): "succeeds more often",
    ("runSuccessRate", "worse"): "succeeds less often",
    ("p50Ms", "better"): "is quicker",
    ("p50Ms", "worse"): "is slower",
    ("dollarsPerSuccess", "better"): "costs less for each success",
    ("dollarsPerSuccess", "worse"): "costs more for each success",
}


def name_of(side: Side) -> str:
    return side.get("name", side["value"])


def summary(by: str, a: Side, b: Side, metrics: Mapping[ComparedMetric, Compared]) -> str:
    def does(verdict: str) -> str:
        return " and ".join(_DOES[m, verdict] for m in METRICS if metrics[m]["verdict"] == verdict)

    if not (clear := ", but ".join(filter(None, [does("better"), does("worse")]))):
        return f"These runs show no clear difference between {by} {name_of(a)} and {name_of(b)}."
    unclear = " and ".join(TITLES[m].lower() for m in METRICS if metrics[m]["verdict"] == "unclear")
    rest = f" On {unclear}, it is unclear." if unclear else ""
    return f"Against {name_of(a)}, {by} {name_of(b)} {clear}.{rest}"


def signed(metric: ComparedMetric, value: float | None) -> str:
    if value is None:
        return NO_DATA
    size = abs(value)
    text = f"{size * 100:.1f} points" if metric == "runSuccessRate" else SHOW[metric](size)
    return ("+" if value > 0 else "\N{MINUS SIGN}" if value < 0 else "") + text


def interval(metric: ComparedMetric, compared: Compared) -> str:
    return " to ".join(signed(metric, end) for end in compared["interval"] or []) or NO_DATA


def remarks(metric: ComparedMetric, compared: Compared) -> str:
    """Why it is unclear, and what the mix of repositories did."""
    plain, said = compared["plain"], []
    if compared["difference"] is None:
        return "One side has no run that this figure can rest on."
    if compared["sharesNoRepository"]:
        return "The two share no repository, so this difference may be that of their repositories."
    if min(compared["runsA"], compared["runsB"]) < FEWEST_RUNS:
        said.append(f"A verdict needs {FEWEST_RUNS} runs a side.")
    if more := compared["moreRuns"]:
        said.append(f"About {counted(more, 'more run')} would settle a difference of this size.")
    if compared["mixChangesVerdict"]:
        said.append(
            "The mix of repositories changes the verdict: taken plainly, the difference is"
            f" {signed(metric, plain['difference'])}, and {plain['verdict']}."
        )
    return " ".join(said)


def basis(comparison: Comparison) -> str:
    """Which runs the figures rest on."""
    a, b, shared = comparison["a"], comparison["b"], comparison["sharedRepositories"]
    runs = f"{counted(a['runs'], 'run')} of {name_of(a)}, and {b['runs']:,} of {name_of(b)}."
    if a["agents"] != b["agents"] and comparison["by"] != "agent":
        agents = " against ".join(", ".join(side["agents"][:5]) for side in (a, b))
        runs += f" They are not of the same agents ({agents}), which may be the real difference."
    if not shared:
        return runs
    elsewhere = a["runsElsewhere"] + b["runsElsewhere"]
    left_out = f" That leaves out {counted(elsewhere, 'run')} on others." if elsewhere else ""
    return f"{runs} Each repository that both ran on has the same weight on both sides.{left_out}"
