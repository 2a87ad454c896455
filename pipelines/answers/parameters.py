"""The parameters of a report. The command's options and the routes' parameters come from here."""

from pipelines.core.goals import DIMENSIONS

# Each parameter's field in `Selection`, its metavar and its description.
PARAMETERS = {
    "from": (
        "from_day",
        "DAY",
        "The first day, as YYYY-MM-DD, or `all`. By default the range is 7 days.",
    ),
    "to": ("to_day", "DAY", "The last day, as YYYY-MM-DD. Default: the last refresh's day."),
    "month": ("month", "MONTH", "A calendar month, as YYYY-MM, in place of `from` and `to`."),
    "agent": (
        "agent",
        "NAME",
        "Only this agent. `all` or `*` is every agent, and `unknown` is runs without one."
        " Default: all, or `review` if every run is from the Switchboard platform.",
    ),
    "repository": ("repository", "NAME", "Only runs in this repository, such as `acme/api`."),
    "requester": (
        "requester",
        "ID",
        "Only runs that this person asked for: an id such as `slack:U1`, or a name in `[names]`.",
    ),
    "surface": ("surface", "NAME", "Only runs requested from here, such as `slack` or `cli`."),
    "label": (
        "labels",
        "NAME=VALUE",
        "Only runs with this label. Repeatable: values of the same name are alternatives.",
    ),
    "tz": (
        "time_zone",
        "ZONE",
        "The time zone, such as `Asia/Tokyo`. Default: the setting, else UTC.",
    ),
    "site": ("site", "NAME", "Only runs with this `site` label, for `--engine clickhouse`."),
    "by": ("by", "NAME", f"Break down by a label, or by {', '.join(DIMENSIONS)}."),
    "interval": ("interval", "UNIT", "`day`, or `hour` for a range of 14 days at most."),
}
# The range and the filters, which every answer about runs takes.
FILTER_PARAMETERS = [name for name in PARAMETERS if name not in ("by", "interval")]
