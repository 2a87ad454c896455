"""Alerts, worked out when a report is read."""
