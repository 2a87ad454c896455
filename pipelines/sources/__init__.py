"""Pulls events from services, and receives pushed events, as files in the inbox."""
