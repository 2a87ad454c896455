"""The fixed sets of tracker tables, status categories, priorities and queue names."""

TABLES = ("projects", "statuses", "tasks", "links", "users", "flow_events", "decisions")
CATEGORIES = {
    "todo": "To do",
    "in_progress": "In progress",
    "blocked": "Blocked",
    "done": "Done",
    "cancelled": "Cancelled",
}
UNKNOWN = "unknown"  # Shown as the status of a blocker that was not in the export.
PRIORITIES = ("URGENT", "HIGH", "MEDIUM", "LOW")
# The priority names of Closeout and of other trackers, in lower case.
PRIORITY_BY_WORD = {
    **dict.fromkeys(("urgent", "highest", "critical", "blocker", "p0"), "URGENT"),
    **dict.fromkeys(("high", "major", "p1"), "HIGH"),
    **dict.fromkeys(("medium", "normal", "p2"), "MEDIUM"),
    **dict.fromkeys(("low", "lowest", "minor", "trivial", "p3", "p4"), "LOW"),
}

VOCABULARIES = {"category": tuple(CATEGORIES), "priority": PRIORITIES}

# The queues, by their names in the API.
QUEUE_NAMES = {
    "ready": "ready",
    "blocked": "blocked",
    "review": "review",
    "awaiting_decision": "decisions",
}
