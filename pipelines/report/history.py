"""Temporary forwarding module."""

from pipelines.report.choices import BUSY_WEEK_RUNS as BUSY_WEEK_RUNS
from pipelines.report.choices import week_hides_latest_load as week_hides_latest_load
from pipelines.report.scope import agent_histories as agent_histories
from pipelines.report.scope import history_start as history_start
