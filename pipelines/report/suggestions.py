"""Temporary forwarding module."""

from pipelines.report.choices import MOST_SUGGESTIONS as MOST_SUGGESTIONS
from pipelines.report.choices import unknown_filters as unknown_filters
