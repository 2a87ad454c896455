"""Adapters for Claude Code's headless output and transcripts."""
