"""Finds where the agents on this machine keep their sessions."""

import os
from pathlib import Path

# `closeout up --local` sets this variable for the processes that refresh.
LOCAL_VARIABLE = "CLOSEOUT_LOCAL"

# For each agent: the variable that moves its home, its usual homes under `~`, and the paths in a
# home that hold sessions. The rest of a home, which has credentials, is never read.
AGENT_FOLDERS = {
    "Claude Code": ("CLAUDE_CONFIG_DIR", (".claude", ".config/claude"), ("projects",)),
    "Codex": ("CODEX_HOME", (".codex",), ("sessions", "archived_sessions")),
    "Copilot CLI": ("COPILOT_HOME", (".copilot",), ("session-state/*/events.jsonl",)),
    "Gemini CLI": ("GEMINI_CLI_HOME", ("",), (".gemini/tmp/*/chats",)),
    "OpenCode": ("XDG_DATA_HOME", (".local/share",), ("opencode/opencode*.db",)),
}
NO_AGENTS = f"Found no sessions on this machine of {', '.join(AGENT_FOLDERS)}."


def find_agents() -> dict[str, list[Path]]:
    """Return the files and folders of sessions, for each agent that has any."""
    found = {}
    for agent, (variable, usual_homes, patterns) in AGENT_FOLDERS.items():
        moved = os.environ.get(variable, "").strip()
        homes = [Path(moved).expanduser()] if moved else [Path.home() / h for h in usual_homes]
        if paths := [path for home in homes for p in patterns for path in home.absolute().glob(p)]:
            found[agent] = sorted(paths)
    return found


def agent_paths() -> list[Path]:
    return [path for paths in find_agents().values() for path in paths]


def describe_agents(found: dict[str, list[Path]]) -> list[str]:
    """Return a sentence for each agent that was found, or one that says that none was."""
    return [f"Found {agent} in {os.path.commonpath(paths)}." for agent, paths in found.items()] or [
        NO_AGENTS
    ]
