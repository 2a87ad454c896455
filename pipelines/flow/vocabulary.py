"""The tracker's closed vocabularies."""

TABLES = ("projects", "statuses", "tasks", "links", "users", "flow_events", "decisions")
CATEGORIES = {
    "todo": "To do",
    "in_progress": "In progress",
    "blocked": "Blocked",
    "done": "Done",
    "cancelled": "Cancelled",
}
PRIORITIES = ("URGENT", "HIGH", "MEDIUM", "LOW")
EVENT_TYPES = ("STATUS_TRANSITION", "PR_OPENED", "PR_MERGED", "PR_REVERTED")
DECISION_STATES = ("open", "answered", "cancelled")

VOCABULARIES = {"category": tuple(CATEGORIES), "priority": PRIORITIES}
