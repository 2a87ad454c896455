"""Temporary forwarding module."""

from pipelines.report.figures import Day as Day
from pipelines.report.figures import Hour as Hour
from pipelines.report.figures import Instant as Instant
from pipelines.report.figures import Named as Named
from pipelines.report.figures import Quantiles as Quantiles
from pipelines.report.figures import Shape as Shape
from pipelines.report.figures import Share as Share
from pipelines.report.figures import Span as Span
from pipelines.report.figures import about as about
from pipelines.report.figures import shaped as shaped
