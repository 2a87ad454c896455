"""Adapters for the output of ``codex exec --json`` and for Codex's rollout files."""
