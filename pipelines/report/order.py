"""Temporary forwarding module."""

from pipelines.report.run_list import Order as Order
