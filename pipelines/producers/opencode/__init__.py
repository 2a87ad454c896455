"""Adapters for OpenCode: its streams, its exports and its SQLite store."""
