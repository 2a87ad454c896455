"""Temporary forwarding module."""

from pipelines.report.aggregates import USED_MODEL as USED_MODEL
from pipelines.report.aggregates import ScopedSql as ScopedSql
from pipelines.report.aggregates import local_day as local_day
