"""Temporary forwarding module."""

from pipelines.report.cost import Cost as Cost
from pipelines.report.cost import CostWithBases as CostWithBases
from pipelines.report.cost import ModelSpend as ModelSpend
from pipelines.report.cost import Spend as Spend
from pipelines.report.cost import TokenKey as TokenKey
from pipelines.report.cost import Tokens as Tokens
from pipelines.report.cost import WithoutRun as WithoutRun
from pipelines.report.usage import Duration as Duration
from pipelines.report.usage import HistogramBar as HistogramBar
from pipelines.report.usage import ModelUsage as ModelUsage
from pipelines.report.usage import Queue as Queue
from pipelines.report.usage import Rates as Rates
from pipelines.report.usage import RepositoryUsage as RepositoryUsage
from pipelines.report.usage import RequesterUsage as RequesterUsage
from pipelines.report.usage import ReviewCount as ReviewCount
from pipelines.report.usage import Stage as Stage
from pipelines.report.usage import SurfaceUsage as SurfaceUsage
from pipelines.report.usage import Times as Times
from pipelines.report.usage import Usage as Usage
from pipelines.report.usage import UsageDay as UsageDay
from pipelines.report.usage import UsageHour as UsageHour
from pipelines.report.usage import UsageTotals as UsageTotals
from pipelines.report.usage import WallMs as WallMs
