"""The report's ``quality``."""

from typing import Annotated, TypedDict

from pipelines.report.shapes.common import Share, about


class RevertedAfter(TypedDict):
    """Reverted within 14 days, by the verdict that stood at the merge."""

    approved: Share
    changes_requested: Share
    commented: Share
    unreviewed: Share


class CostBasis(TypedDict):
    """What `dollarsPerMergedPullRequest` rests on, and what it leaves out."""

    pullRequests: Annotated[Share, about("Those that a priced run names, over merged.")]
    dollars: Annotated[float | None, about("Of the runs that name them.")]
    runsNotWhollyPriced: Annotated[int, about("Among the runs that name a merged pull request.")]
    unlinkedDollars: Annotated[
        float, about("Spent in the range, in these repositories or none, on no pull request.")
    ]
    isRepresentative: Annotated[
        bool, about("It covers half of the merged, and more dollars than `unlinkedDollars`.")
    ]


class Quality(TypedDict):
    """Of the pull requests merged in the range, less the reverts themselves."""

    merged: int
    coverage: Annotated[Share, about("Reviewed, over merged.")]
    reviewedAtMergedHead: Annotated[Share, about("The verdict was on the commit that was merged.")]
    headUnknown: Annotated[int, about("Reviewed, but one of the two commits is not recorded.")]
    overridden: Annotated[Share, about("Merged against `changes_requested`, over reviewed.")]
    lateVerdicts: Annotated[int, about("The review began before the merge, and ended after it.")]
    revertedAfter: RevertedAfter
    reverted: Annotated[int, about("Whenever that was.")]
    revertedLater: Annotated[int, about("After more than 14 days, and so not in `revertedAfter`.")]
    tooRecent: Annotated[int, about("Merged too lately to know, and left out of `revertedAfter`.")]
    firstReviewP50Ms: Annotated[int | None, about("From opening to the first verdict.")]
    dollarsPerMergedPullRequest: Annotated[float | None, about("Of those with a priced run.")]
    costBasis: CostBasis
