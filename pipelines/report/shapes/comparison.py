"""Temporary forwarding module."""

from pipelines.report.comparing.comparison import Comparison as Comparison
from pipelines.report.comparing.verdicts import Compared as Compared
from pipelines.report.comparing.verdicts import ComparedMetric as ComparedMetric
from pipelines.report.comparing.verdicts import Difference as Difference
from pipelines.report.comparing.verdicts import Side as Side
from pipelines.report.comparing.verdicts import Verdict as Verdict
