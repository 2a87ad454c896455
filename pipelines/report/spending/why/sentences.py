"""Put a change in spend into words, for pages, the weekly summary and alerts."""

from collections.abc import Callable, Iterable

from pipelines.core.wording import join_present
from pipelines.report.spending.why.shapes import Factor, Mover, MoverFactor, Why

Quoted = Callable[[str], str]
FACTOR_TITLES: dict[Factor, str] = {
    "runs": "Number of runs",
    "tokensPerRun": "Tokens per run",
    "modelMix": "Mix of models",
    "cacheUse": "Cache use",
    "prices": "Prices",
    "other": "Other spend",
}
# A mover's smaller factors, when they raised and when they lowered the cost.
_SECONDARY: dict[Factor, tuple[str, str]] = {
    "runs": ("more runs", "fewer runs"),
    "tokensPerRun": ("more tokens per run", "fewer tokens per run"),
    "modelMix": ("more expensive models", "cheaper models"),
    "cacheUse": ("worse cache use", "better cache use"),
    "prices": ("higher prices", "lower prices"),
    "other": ("more other spend", "less other spend"),
}
_MIN_HIT_RATE_CHANGE = 0.03


def why_sentence(result: Why, names_people: bool = True, quoted: Quoted = str) -> str:
    """Say why spend moved. ``quoted`` escapes the text that came from events."""
    change, problem = result["change"], result["problem"]
    lead = f"{'Up' if change > 0 else 'Down'} {_amount(change)}" if change else "No change"
    lead += " so far" if result["isCutShort"] else ""
    causes = movers_in_words(result["movers"], names_people, quoted)
    if problem:
        clear = f" What is clear: {causes}." if causes else ""
        return f"The periods cannot be fairly compared. {problem}{clear}"
    if causes:
        return f"{lead}: {causes}."
    if not change:
        return f"{lead}."
    days = result["range"]["days"], result["previousRange"]["days"]
    if days[0] != days[1] and not result["isCutShort"]:
        lead += f", over {days[0]} days against {days[1]}"
    factor, dollars = max(result["factors"].items(), key=lambda entry: entry[1] * change)
    # A factor that the others mostly cancel would mislead.
    main = f" The main factor is {FACTOR_TITLES[factor].lower()} ({_signed(dollars)})."
    return f"{lead}: no single cause stands out.{main if dollars / change <= 2 else ''}"


def movers_in_words(movers: Iterable[Mover], names_people: bool, quoted: Quoted = str) -> str:
    return ", ".join(
        describe_mover(mover, names_people, quoted)
        + (f" ({_signed(mover['explained'])})" if not _is_new_session(mover) else "")
        for mover in movers
    )


def describe_mover(mover: Mover, names_people: bool = True, quoted: Quoted = str) -> str:
    """Say what a mover did, such as "payments moved to claude-opus-4-6"."""
    kind, before, after = mover["kind"], mover["before"], mover["after"]
    if kind in ("session", "run"):
        return f"one {kind} cost {_amount(after or before)}" + " in the period before" * (not after)
    who = quoted(mover.get("name") or mover["value"])
    if kind == "person" and not names_people:
        who = "one person"
    elif kind == "all" or (kind, mover["factor"]) == ("model", "modelMix"):
        who = ""
    first, *others = mover["factors"]
    secondary = " and ".join(_SECONDARY[entry["factor"]][entry["dollars"] < 0] for entry in others)
    return join_present(" with ", _describe_factor(first, who, quoted), secondary)


def _describe_factor(entry: MoverFactor, who: str, quoted: Quoted) -> str:
    factor, before, after = entry["factor"], entry["before"], entry["after"]
    whose = (f"{who}'" if who.endswith("s") else f"{who}'s") if who else "the overall"
    went = "rose" if entry["dollars"] > 0 else "fell"
    if factor == "modelMix":
        return f"{who or 'work'} moved to {quoted(entry['model'])}"
    if factor == "cacheUse":
        # The factor also holds the share of output, which can move it without the cache.
        if abs(after - before) < _MIN_HIT_RATE_CHANGE or (after > before) == (went == "rose"):
            return f"{whose} share of expensive kinds of token {went}"
        went = "rose" if after > before else "fell"
        return f"{whose} cache hit rate {went} from {before:.0%} to {after:.0%}"
    if factor == "prices":
        return f"{whose} price of a token {went}"
    if factor == "other":
        amounts = f"from {_amount(before)} to {_amount(after)}"
        return f"{whose} spend that lacks tokens or a run {went} {amounts}"
    if who and not (before and after):
        return f"{who} has no runs in {'the period before' if after else 'this range'}"
    measure = "number of runs" if factor == "runs" else "tokens per run"
    return f"{whose} {measure} {went} from {before:,.0f} to {after:,.0f}"


def _is_new_session(mover: Mover) -> bool:
    return mover["kind"] in ("session", "run") and not mover["before"]


def _amount(dollars: float) -> str:
    return f"${abs(dollars):,.{0 if abs(dollars) >= 10 else 2}f}"


def _signed(dollars: float) -> str:
    return f"{'+' if dollars > 0 else '-'}{_amount(dollars)}"
