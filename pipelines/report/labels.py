"""Temporary forwarding module."""

from pipelines.report.scope import dimension_named as dimension_named
from pipelines.report.scope import excluded_values as excluded_values
from pipelines.report.scope import label_names as label_names
