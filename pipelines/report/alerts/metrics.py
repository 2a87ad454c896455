"""Temporary forwarding module."""

from pipelines.report.alerts.shares import ShareMetric as ShareMetric
from pipelines.report.alerts.shares import share_metrics as share_metrics
