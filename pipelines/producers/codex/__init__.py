"""Codex: the output of ``codex exec --json``, and its rollouts."""
