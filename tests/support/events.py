"""Builders for events in the producer's format, with defaults that a test need not repeat."""

SECOND = 1_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

T0 = 1_791_547_200_000  # 2026-10-09T12:00Z

# The defaults of each kind of point, in the producer's positions.
RUN_BLOBS = {
    "schema": "1",
    "agent": "review",
    "preset": "",
    "model": "",
    "status": "completed",
    "error_type": "",
    "dominant_friction": "",
    "channel": "slack:C1",
    "repository": "acme/api",
    "machine_class": "",
    "route_class": "chosen",
    "reply": "none",
    "lineage": "root",
    "requester": "slack:U1",
    "identity": "",
    "run_id": "",
    "surface": "slack",
    "workspace": "resident",
    "setup_reason": "",
    "outcome": "success",
}
RUN_DOUBLES = {
    "wall_ms": MINUTE,
    "getting_ready_ms": 0,
    "thinking_ms": 0,
    "tools_ms": 0,
    "finishing_up_ms": 0,
    "overhead_ms": 0,
    "not_recorded_ms": 0,
    "not_loaded_ms": 0,
    "turns": 0,
    "input_tokens": 0,
    "output_tokens": 0,
    "cache_read_tokens": 0,
    "cache_write_tokens": 0,
    "dollars": 0,
    "steps": 0,
    "tool_calls": 0,
    "events": 0,
    "unpriced_tokens": 0,
    "minutes": 0,
    "finished_ms": T0,
}
REVIEW_BLOBS = {
    "schema": "review-1",
    "run_id": "",
    "repository": "acme/api",
    "pull_request": "42",
    "head": "abc1234",
    "verdict": "approved",
    "requester": "slack:U1",
    "surface": "slack",
}
REVIEW_DOUBLES = {
    "finished_ms": T0,
    "wall_ms": MINUTE,
    "findings": 0,
    "blocking": 0,
    "major": 0,
    "minor": 0,
    "nit": 0,
}


def close(id="r1", **fields):
    """A review run that completes at T0 after a minute. A field set to None is left out."""
    finished_at = fields.get("finishedAt")
    record = {
        "id": id,
        "agent": "review",
        "channelId": "slack:C1",
        "userId": "slack:U1",
        "repo": "acme/api",
        "status": "completed",
        "startedAt": (finished_at if isinstance(finished_at, int) else T0) - MINUTE,
        "finishedAt": T0,
    } | fields
    return {key: value for key, value in record.items() if value is not None}


def provisional(id="r1", **fields):
    return close(id, **{"status": "interrupted", "provisional": True} | fields)


def restarting(id="r1", **fields):
    return close(id, **{"status": "interrupted", "restarting": True} | fields)


def envelope(record, written_at):
    return {"record": record, "writtenAt": written_at}


def run_point(id="r1", *, width=20, **named):
    """A warm, successful run's point. `width=16` gives one from before the row was widened."""
    point = _point(RUN_BLOBS, RUN_DOUBLES, {"run_id": id} | named)
    return {
        "indexes": [named.get("agent", "review") or "unknown"],
        "blobs": point["blobs"][:width],
        "doubles": point["doubles"],
    }


def review_point(id="r1", **named):
    """The point of an approval without findings."""
    return {"indexes": ["review"]} | _point(REVIEW_BLOBS, REVIEW_DOUBLES, {"run_id": id} | named)


def as_analytics_row(point, weight=1):
    """The point as Analytics Engine returns it: a key for each position, padded to 20 and 20."""
    blobs = point["blobs"] + [""] * (20 - len(point["blobs"]))
    doubles = point["doubles"] + [0] * (20 - len(point["doubles"]))
    return {
        "timestamp": "2026-10-09 12:00:00",
        "index1": point["indexes"][0],
        "_sample_interval": weight,
        **{f"blob{position}": blob for position, blob in enumerate(blobs, 1)},
        **{f"double{position}": double for position, double in enumerate(doubles, 1)},
    }


def live_list(at, *ids):
    return {"at": at, "liveRunIds": list(ids)}


def _point(blobs, doubles, named):
    if unknown := named.keys() - blobs.keys() - doubles.keys():
        raise TypeError(f"a point has no {', '.join(sorted(unknown))}")
    return {
        "blobs": [str(named.get(name, default)) for name, default in blobs.items()],
        "doubles": [named.get(name, default) for name, default in doubles.items()],
    }


def own_run(id, outcome="success", at=T0, took=MINUTE, **fields):
    """A run in Closeout's own format. `dollars` is its bill, for the model `large`."""
    bill = (
        {"usage": [{"model": "large", "dollars": fields.pop("dollars")}]}
        if "dollars" in fields
        else {}
    )
    times = {"startedAt": at - took, "finishedAt": at}
    return {"id": str(id), "agent": "bot", "outcome": outcome, **times, **bill, **fields}
