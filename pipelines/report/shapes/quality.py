"""Temporary forwarding module."""

from pipelines.report.quality import CostBasis as CostBasis
from pipelines.report.quality import Quality as Quality
from pipelines.report.quality import RevertedAfter as RevertedAfter
