"""The page of `closeout why`: one sentence, and the change as two waterfalls."""

from collections.abc import Iterator
from itertools import accumulate

from pipelines.answers.links import Links
from pipelines.answers.widgets import Banner, Card, Cell, Note, Page, Step, Table, Waterfall
from pipelines.core.settings import Settings
from pipelines.core.wording import dollars, format_time, percent
from pipelines.report.spending.why.periods import TEAM
from pipelines.report.spending.why.sentences import FACTOR_TITLES, describe_mover
from pipelines.report.spending.why.shapes import Factor, Mover, Why

_FACTOR_NOTES: dict[Factor, str] = {
    "cacheUse": "the mix of input, output and cached tokens",
    "other": "dollars that have no tokens or no run",
}
_DIMENSIONS = {"team": TEAM, "person": "requester", "repository": "repository", "model": "model"}


def why_page(result: Why, links: Links, settings: Settings) -> Page:
    links, span = links.with_params({"sort": "-cost"}), result["previousRange"]
    earlier = links.pinned_to(span)
    if result["isCutShort"]:
        earlier = earlier.with_params({"before": span["until"]})
    end = format_time(span["until"], result["timeZone"]) if result["isCutShort"] else span["to"]
    totals = (
        (Cell("Before", note=f"{span['from']} to {end}"), result["before"], earlier.runs()),
        (Cell("This range"), result["after"], links.runs()),
    )

    def waterfall(changes: list[tuple[Cell, float]]) -> Waterfall:
        first, last = (
            Step(name, Cell(dollars(spent), href if spent else None), 0, spent, "volume")
            for name, spent, href in totals
        )
        starts = accumulate((change for _, change in changes), initial=result["before"])
        steps = [
            Step(
                name, Cell(_signed(change)), at, at + change, "caution" if change > 0 else "success"
            )
            for (name, change), at in zip(changes, starts, strict=False)
        ]
        return Waterfall([first, *steps, last])

    movers, notes = result["movers"], [*map(Note, _notes(result))]
    causes = [(Cell(_row_title(m), _runs_of(m, links, earlier)), m["explained"]) for m in movers]
    causes.append((Cell("Everything else"), result["unexplained"]))
    factors = [
        (Cell(FACTOR_TITLES[factor], note=_FACTOR_NOTES.get(factor)), change)
        for factor, change in result["factors"].items()
    ]
    about = "The whole cost of these runs. Its change can differ from the cause's part above."
    table = _table(movers, links, earlier, settings)
    runs = [Card("movers", "The runs behind each cause", about, [table], True)] if movers else []
    if result["problem"]:  # A waterfall would show the missing data as a cause.
        rows = [
            [name, Cell(dollars(spent), href if spent else None, result["caveats"][key])]
            for (name, spent, href), key in zip(totals, ("before", "after"), strict=True)
        ]
        loaded = Table(["Period", "Cost"], rows)
        cards = [*runs, Card("loaded", "What is loaded", "", [loaded, *notes], True)]
    else:
        about = "The whole change, split by what was different about the runs."
        cards = [Card("causes", "By cause", "", [waterfall(causes)], True)] if movers else []
        cards += [Card("factors", "By factor", about, [waterfall(factors), *notes], True), *runs]
    about_periods = " ".join(result["notes"])
    banner = Banner("warning" if result["problem"] else "info", result["sentence"], about_periods)
    return Page("why", "Why spend moved", banners=[banner], cards=cards)


def _table(movers: list[Mover], links: Links, earlier: Links, settings: Settings) -> Table:
    def spent(mover: Mover, amount: float, period: Links) -> Cell:
        return Cell(dollars(amount), _runs_of(mover, period, period) if amount else None)

    def name(mover: Mover) -> Cell:
        if person := mover.get("person"):
            text = f"A {mover['kind']} of {settings.names.get(person, person)}"
            return Cell(text, note=mover["value"])
        return Cell(mover.get("name") or mover["value"] or "All runs", note=mover["kind"])

    return Table.of(
        movers,
        {
            "Cause": name,
            "Main factor": lambda m: FACTOR_TITLES[m["factor"]],
            "Before": lambda m: spent(m, m["before"], earlier),
            "This range": lambda m: spent(m, m["after"], links),
            "Change": lambda m: _signed(m["change"]),
        },
        text_columns=2,
        stacks=True,
    )


def _row_title(mover: Mover) -> str:
    text = describe_mover(mover)
    starts_with_name = mover["value"] and text.startswith(mover.get("name") or mover["value"])
    return text if starts_with_name else text[0].upper() + text[1:]


def _runs_of(mover: Mover, links: Links, earlier: Links) -> str | None:
    """Link to the mover's runs: those of the period before, if the range has none."""
    kind, value, period = mover["kind"], mover["value"], links if mover["after"] else earlier
    if kind == "run":
        return period.run(value)
    if kind == "session":
        return period.runs(session=value)
    return (period if kind == "all" else period.spent_on(_DIMENSIONS[kind], value)).runs()


def _notes(result: Why) -> Iterator[str]:
    if result["isCutShort"]:
        yield "The range has not ended, so it is compared with the same part of the period before."
    if result["problem"]:  # The factors are not shown, and the caveats are beside the totals.
        return
    if (share := result["placedShare"]) is not None:
        advice = " Load each run's tokens to split the rest." if share < 0.5 else ""
        yield f"{percent(share)} of the spend has tokens, and can be split by factor.{advice}"
    for key, title in (("before", "Before"), ("after", "This range")):
        if result["caveats"][key]:
            yield f"{title}: {result['caveats'][key]}."


def _signed(change: float) -> str:
    return f"{'+' if change > 0 else '-' if change else ''}{dollars(abs(change))}"
