"""Temporary forwarding module."""

from pipelines.report.previous import Figure as Figure
from pipelines.report.previous import Previous as Previous
from pipelines.report.previous import PreviousRange as PreviousRange
from pipelines.report.previous import PreviousSystem as PreviousSystem
from pipelines.report.previous import WhyWithheld as WhyWithheld
