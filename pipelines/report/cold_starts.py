"""Temporary forwarding module."""

from pipelines.report.system import FEWEST_STARTS as FEWEST_STARTS
from pipelines.report.system import WARM_DAYS as WARM_DAYS
