"""Synthetic bills in the providers' own shapes. A day is a number in October 2026."""

import json
import os

from pipelines.core.times import parse_ms


def midnight(day):
    return f"2026-10-{day:02}T00:00:00Z"


def anthropic_day(day, dollars, model="claude-opus-4-5-20251101"):
    cost = {"amount": f"{dollars * 100:.6f}", "currency": "USD", "model": model}
    results = [cost | {"description": model and "Tokens"}] if dollars else []
    return {"starting_at": midnight(day), "ending_at": midnight(day + 1), "results": results}


def openai_day(day, dollars, **fields):
    start = parse_ms(midnight(day)) // 1000
    cost = {"object": "organization.costs.result", "amount": {"value": dollars, "currency": "usd"}}
    results = [cost | fields] if dollars else []
    return {"object": "bucket", "start_time": start, "end_time": start + 86_400, "results": results}


def page(*buckets):
    return json.dumps({"data": buckets, "has_more": False}, indent=1).encode()


def console_csv(*rows):
    """Each row is a day, a workspace and dollars."""
    lines = (f"2026-10-{d:02},Claude Opus 4.5,{space},key,{usd},token\n" for d, space, usd in rows)
    return "".join(["usage_date_utc,model,workspace,api_key,cost_usd,cost_type\n", *lines]).encode()


def cursor_csv(*rows, seconds=":30.250Z", tokens="1200"):
    """Each row is a day, an hour and dollars."""
    lines = (
        f"2026-10-{d:02}T{h:02}:00{seconds},On-Demand,auto,{tokens},{usd}\n" for d, h, usd in rows
    )
    return "".join(["Date,Kind,Model,Input (w/ Cache Write),Cost\n", *lines]).encode()


def saved_on(path, day):
    """Date a file. A fraction is a time of day."""
    os.utime(path, (parse_ms(midnight(1)) / 1000 + (day - 1) * 86_400,) * 2)
    return path
