"""Formats to facts. Nothing outside this folder knows a format."""
