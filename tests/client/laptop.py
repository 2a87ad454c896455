"""Files for a laptop."""

import json

PROMPT = "a private prompt"


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def write_transcript(home, name, **fields):
    """Write a Claude Code session with one run, whose id is `claude-code:NAME`."""
    shared = {"sessionId": f"s-{name}", "timestamp": "2026-10-09T10:00:00Z", **fields}
    usage = {"input_tokens": 5, "output_tokens": 7}
    answer = {"id": f"m-{name}", "model": "m", "stop_reason": "end_turn", "usage": usage}
    lines = (
        {"type": "user", "uuid": name, "message": {"content": PROMPT}},
        {"type": "assistant", "uuid": f"a-{name}", "message": answer},
    )
    text = "".join(f"{json.dumps(line | shared)}\n" for line in lines)
    return write(home / ".claude/projects/api" / f"{name}.jsonl", text)


def run_names(closes):
    return sorted(close["run_id"].partition(":")[2] for close in closes)
