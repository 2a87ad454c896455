"""Temporary forwarding module."""

from pipelines.report.data_quality import FailedWrites as FailedWrites
from pipelines.report.system import ColdStartCost as ColdStartCost
from pipelines.report.system import ErrorType as ErrorType
from pipelines.report.system import Health as Health
from pipelines.report.system import SetupReason as SetupReason
from pipelines.report.system import System as System
from pipelines.report.system import SystemDay as SystemDay
from pipelines.report.system import SystemHour as SystemHour
from pipelines.report.system import TileKey as TileKey
from pipelines.report.system import Tiles as Tiles
from pipelines.report.system import Timing as Timing
from pipelines.report.system import WarmStarts as WarmStarts
from pipelines.report.system import WorkspaceTiming as WorkspaceTiming
