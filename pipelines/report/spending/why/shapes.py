"""The JSON of `closeout why`."""

from typing import Annotated, Literal, NotRequired, TypedDict

from pipelines.report.figures import Named, describe
from pipelines.report.previous import PreviousRange
from pipelines.report.scope import ReportedScope

Factor = Literal["runs", "tokensPerRun", "modelMix", "cacheUse", "prices", "other"]
MoverKind = Literal["team", "person", "repository", "model", "session", "run", "all"]


class BeforeAndAfter(TypedDict):
    before: float
    after: float


class MoverFactor(BeforeAndAfter):
    """A factor that changed by more than chance, with what it measures in each period.

    That is runs, tokens per run, the share of `model` in the tokens, the cache hit rate, dollars
    per million tokens, or dollars for `other`.
    """

    factor: Factor
    dollars: float
    model: NotRequired[Annotated[str, describe("For `modelMix`, the model that gained most.")]]


class Mover(Named, BeforeAndAfter):
    """One cause of the change. `before` and `after` are the cost of all its runs."""

    kind: Annotated[MoverKind, describe("A `run` has no session. `all` is a general change.")]
    value: Annotated[str, describe("Its id; empty for `all`.")]
    person: NotRequired[Annotated[str, describe("For a session or a run, whose it is.")]]
    change: Annotated[float, describe("`after` less `before`.")]
    explained: Annotated[float, describe("The sum of `factors`. No two movers share a dollar.")]
    factor: Annotated[Factor, describe("The largest of `factors`.")]
    factors: list[MoverFactor]


class Why(ReportedScope, BeforeAndAfter):
    sentence: str
    problem: Annotated[
        str | None, describe("Why the periods cannot be fairly compared, and what to load.")
    ]
    notes: list[str]
    previousRange: PreviousRange
    isCutShort: Annotated[bool, describe("The period before is cut to the range's elapsed part.")]
    change: Annotated[float, describe("`after` less `before`, in dollars.")]
    factors: Annotated[dict[Factor, float], describe("Dollars that add up to `change`.")]
    movers: list[Mover]
    unexplained: Annotated[float, describe("`change` less what the movers explain.")]
    placedShare: Annotated[
        float | None, describe("The share of both periods' spend that is not in `other`.")
    ]
    unpricedTokens: Annotated[BeforeAndAfter, describe("Tokens that no figure here includes.")]
    caveats: Annotated[
        dict[str, str],
        describe("For `before` and `after`: what it leaves out, and what has no run."),
    ]
