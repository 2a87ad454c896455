"""Sends messages to the alert webhook."""
