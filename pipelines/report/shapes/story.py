"""Temporary forwarding module."""

from pipelines.report.explain import Event as Event
from pipelines.report.explain import QuarantinedLine as QuarantinedLine
from pipelines.report.explain import RunRow as RunRow
from pipelines.report.explain import Story as Story
from pipelines.report.explain import UsageRow as UsageRow
