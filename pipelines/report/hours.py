"""Temporary forwarding module."""

from pipelines.report.scope import MOST_DAYS_BY_HOUR as MOST_DAYS_BY_HOUR
from pipelines.report.scope import TooLongForHoursError as TooLongForHoursError
from pipelines.report.usage import ONE_HOUR as ONE_HOUR
