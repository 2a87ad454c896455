"""Temporary forwarding module."""

from pipelines.report.breakdown import Breakdown as Breakdown
from pipelines.report.breakdown import BreakdownRow as BreakdownRow
from pipelines.report.breakdown import SpendDay as SpendDay
