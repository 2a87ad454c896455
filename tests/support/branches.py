"""Runs on branches of acme/api, and its pull requests."""

from pipelines.core.times import from_ms, iso
from tests.support.events import DAY, T0, own_run


def pull(number, branch, opened, closed=None, *, is_merged=True, fork="acme/api", **more):
    """Times are in days before T0."""
    opened_at, closed_at = (
        d if d is None else iso(from_ms(T0 - d * DAY)) for d in (opened, closed)
    )
    return {
        "url": f"https://api.github.example/repos/acme/api/pulls/{number}",
        "number": number,
        "created_at": opened_at,
        "updated_at": closed_at or opened_at,
        "closed_at": closed_at,
        "merged_at": closed_at if is_merged else None,
        "head": {"ref": branch, "repo": {"full_name": fork}},
        "base": {"ref": "main", "repo": {"full_name": "acme/api", "default_branch": "main"}},
    } | more


def run(name, branch, days_ago, dollars, team="web", **more):
    fields = {"repository": "acme/api", "branch": branch, "labels": {"team": team}} | more
    return own_run(name, at=T0 - days_ago * DAY - 1000, dollars=dollars, **fields)
