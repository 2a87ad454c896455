"""The report's ``quality``."""

from typing import Annotated, TypedDict

from pipelines.report.shapes.common import Share, about


class RevertedAfter(TypedDict):
    """Reverted within 14 days, by the verdict that stood at the merge."""

    approved: Share
    changes_requested: Share
    commented: Share
    unreviewed: Share


class Quality(TypedDict):
    """Of the pull requests merged in the range, less the reverts themselves."""

    merged: int
    coverage: Annotated[Share, about("Reviewed, over merged.")]
    reviewedAtMergedHead: Annotated[Share, about("The verdict was on the commit that was merged.")]
    headUnknown: Annotated[int, about("Reviewed, but one of the two commits is not recorded.")]
    overridden: Annotated[Share, about("Merged against `changes_requested`, over reviewed.")]
    lateVerdicts: Annotated[int, about("The review began before the merge, and ended after it.")]
    revertedAfter: RevertedAfter
    tooRecent: Annotated[int, about("Merged too lately to know, and left out of `revertedAfter`.")]
    firstReviewP50Ms: Annotated[int | None, about("From opening to the first verdict.")]
    dollarsPerMergedPullRequest: Annotated[float | None, about("Of those with a priced run.")]
