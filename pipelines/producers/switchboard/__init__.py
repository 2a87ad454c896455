"""The adapter for Switchboard's events, which add workspaces, restarts and points to the facts."""
