"""Temporary forwarding module."""

from pipelines.report.alerts.findings import Cause as Cause
from pipelines.report.alerts.findings import Metric as Metric
from pipelines.report.alerts.findings import Recovery as Recovery
from pipelines.report.alerts.findings import ReportedAlert as ReportedAlert
from pipelines.report.alerts.findings import ReportedIncident as ReportedIncident
