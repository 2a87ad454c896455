"""Temporary forwarding module."""

from pipelines.report.sites import SharedRun as SharedRun
from pipelines.report.sites import SharedRuns as SharedRuns
from pipelines.report.sites import SitesSection as SitesSection
from pipelines.report.sites import SiteState as SiteState
