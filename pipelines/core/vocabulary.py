"""The allowed values of each enumerated field. Schemas, checks and labels derive from them."""

from collections.abc import Collection, Mapping

NOT_RECORDED = "not recorded"
REVIEW_AGENT = "review"
UNKNOWN_AGENT = "unknown"
EVERY_AGENT = "*"
SWITCHBOARD = "switchboard"
BUILT_IN_PRODUCERS = (SWITCHBOARD, "claude-code", "codex", "github", "otel")
RUN_ID_PATTERN = r"[A-Za-z0-9_-]{1,64}"

STATUSES = ("completed", "stopped_soft", "stopped_hard", "failed", "interrupted")
ENDINGS = (
    "answered",
    "time_budget",
    "turn_budget",
    "interrupted",
    "hard_stop",
    "soft_stop",
    "unknown",
)
REQUESTS = ("resident", "cold", "blank")
SEEDINGS = ("snapshot", "fresh_no_snapshot", "fresh_after_seed_failure")
BACKENDS = ("local", "e2b")
SURFACES = ("slack", "mcp", "web", "http", "cli")
SEVERITIES = ("blocking", "major", "minor", "nit")
ROUTE_CLASSES = ("routed", "chosen")
REPLIES = ("ok", "failed", "none")
LINEAGES = ("child", "root")
START_KINDS = ("warm", "restored", "cold")

# Maps the verdict in a Switchboard record to the verdict in `reviews`.
VERDICTS = {"approve": "approved", "request_changes": "changes_requested"}
REVIEW_VERDICTS = (*VERDICTS.values(), "commented")
TOKEN_COLUMNS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
COST_BASES = ("stated", "setting", "list", "unpriced")

# When two kinds of friction tie, the earlier one wins.
FRICTIONS = (
    "slow_tool",
    "slow_model_turn",
    "failed_tool",
    "retry",
    "setup_install",
    "wrap_up",
    "budget_hit",
    "infra_failure",
)

# The dictionaries below map each value to its display label.
STATES = {
    "closed": "Closed",
    "fromPoint": "Known from a point",
    "swept": "Swept: it never ended",
    "awaitingSuccessor": "Awaiting a successor",
    "provisional": "Started, not closed",
}
OUTCOMES = {
    "success": "Success",
    "failure": "Failure",
    "error": "Error",
    "timeout": "Out of time or budget",
    "cancellation": "Cancelled",
}
WORKSPACES = {
    "resident": "Warm start",
    "resident_restored": "Warm start, restored first",
    "sandbox_snapshot": "Cold start from a snapshot",
    "sandbox_fresh": "Cold start from scratch",
    "sandbox_seed_failed": "Cold start after a failed seed",
    "sandbox_cold": "Cold by request",
    "sandbox_blank": "Blank by request",
    "local": "Local machine",
    "e2b": "Hosted on E2B",
    "none": "Lost at setup",
}
COLD_START_WORKSPACES = ("sandbox_snapshot", "sandbox_fresh", "sandbox_seed_failed")

FALLBACK_REASONS = {
    "workload_full": "Warm workspace was full",
    "workload_unverified": "Workload could not be verified",
    "fleet_draining": "Fleet was draining",
    "deploy_fence": "Held back by a deploy",
    "workspace_preserved": "Workspace was being preserved",
    "settlement_pending": "Earlier run was still settling",
    "recreate_in_progress": "Workspace was being recreated",
    "image_stale": "Image was out of date",
    "memory_pressure": "Short of memory",
    "owner_unverified": "Owner could not be verified",
    "attach_failed": "Attaching failed",
    "not_resident": "Repository has no warm workspace",
    "resident_unreachable": "Warm workspace was unreachable",
    "restore_failed": "Restoring failed",
    "resident_not_serviceable": "Warm workspace was out of service",
    "reattach_refused": "Reattaching was refused",
    "fallback_other": "Other cause of a cold start",
}
LOST_REASONS = {
    "sandbox_start_timeout": "Cold start timed out",
    "stopped_in_drain": "Stopped during a drain",
    "resident_claim_error": "Claiming a warm workspace failed",
    "ref_unresolved": "Git ref was not found",
    "registration_mismatch": "Registration did not match",
    "seed_claim_refused": "Seed claim was refused",
    "lost_other": "Other loss at setup",
}
SETUP_REASONS = FALLBACK_REASONS | LOST_REASONS
BY_DESIGN_REASONS = (
    "fleet_draining",
    "deploy_fence",
    "workspace_preserved",
    "settlement_pending",
    "recreate_in_progress",
    "not_resident",
    "reattach_refused",
)

FAILURE_KINDS = {
    "policy_refusal": "Refused on policy",
    "provider_transient": "Model provider hiccup",
    "model_stream_incomplete": "Model stream broke off",
    "sandbox_fleet_busy": "No capacity for a cold start",
    "restart_unclaimed": "Restart never picked up",
    "harness_ending_unconfirmed": "Harness ending unconfirmed",
    "runtime_shutdown_unconfirmed": "Runtime shutdown unconfirmed",
    "tool_recovery_exhausted": "Tool recovery gave up",
}
ERROR_TYPES = {
    **FAILURE_KINDS,
    **LOST_REASONS,
    "interrupted": "Interrupted",
    "reply_failed": "Reply did not reach the requester",
    "time_budget": "Ran out of time",
    "turn_budget": "Ran out of turns",
    "answer_interrupted": "Answer was interrupted",
    "unclassified": "Unclassified",
}

# Other producers may use any error type. These are the ones that have a display label.
OTHER_ERROR_TYPES = {
    "unfinished": "Never finished",
    "api_error": "The model's API failed",
    "turn_failed": "The turn failed",
    "error_max_turns": "Ran out of turns",
    "error_max_budget_usd": "Ran out of dollars",
    "error_during_execution": "Failed while running",
}

# Keyed by the name that a model's `accepted_values` test uses.
VOCABULARIES: Mapping[str, Collection[str]] = {
    "status": STATUSES,
    "ending": ENDINGS,
    "requested": REQUESTS,
    "seeding": SEEDINGS,
    "backend": BACKENDS,
    "surface": SURFACES,
    "severity": SEVERITIES,
    "route_class": ROUTE_CLASSES,
    "reply": REPLIES,
    "lineage": LINEAGES,
    "start_kind": START_KINDS,
    "verdict": REVIEW_VERDICTS,
    "cost_basis": COST_BASES,
    "friction": FRICTIONS,
    "state": STATES,
    "outcome": OUTCOMES,
    "workspace": WORKSPACES,
    "setup_reason": SETUP_REASONS,
    "failure_kind": FAILURE_KINDS,
    "error_type": ERROR_TYPES,
}
