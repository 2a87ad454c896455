"""The parameters of a report. The command's options and the routes' parameters come from here."""

from pipelines.core.goals import DIMENSIONS

# For each parameter: its field of `Selection`, the kind of its value, and its description.
PARAMETERS = {
    "from": (
        "from_day",
        "DAY",
        "The first day, as YYYY-MM-DD, or `all`. By default six before `to`.",
    ),
    "to": ("to_day", "DAY", "The last day, as YYYY-MM-DD. By default that of the last refresh."),
    "agent": (
        "agent",
        "NAME",
        "One agent, `all` or `*`, or `unknown` for runs without one. By default all, but `review`"
        " when there are only Switchboard's runs.",
    ),
    "repository": ("repository", "NAME", "Such as `acme/api`."),
    "requester": ("requester", "ID", "Such as `slack:U1`, or its name in `[names]`."),
    "surface": ("surface", "NAME", "Such as `slack` or `cli`."),
    "label": ("labels", "NAME=VALUE", "Repeatable. Of one name's values, a run needs any one."),
    "tz": (
        "time_zone",
        "ZONE",
        "Where days begin, such as `Asia/Tokyo`. By default as set, or UTC.",
    ),
    "site": ("site", "NAME", "One site, with `--engine clickhouse`. Short for the label `site`."),
    "by": ("by", "NAME", f"Break down by a label, or by {', '.join(DIMENSIONS)}."),
    "interval": ("interval", "UNIT", "`day`, or `hour` for a range of 14 days at most."),
}
# The range and the filters, which every answer about runs takes.
FILTER_PARAMETERS = [name for name in PARAMETERS if name not in ("by", "interval")]
