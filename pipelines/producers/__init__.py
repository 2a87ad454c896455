"""Adapters that turn each input format into neutral facts. No other package parses a format."""
