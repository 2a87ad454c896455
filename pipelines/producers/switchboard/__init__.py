"""Switchboard's events. Its workspaces, restarts and points extend the neutral facts."""
