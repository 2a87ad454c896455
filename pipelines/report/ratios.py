"""Temporary forwarding module."""

from pipelines.report.figures import LOST_AT_SETUP as LOST_AT_SETUP
from pipelines.report.figures import SUCCESS_RATE as SUCCESS_RATE
from pipelines.report.figures import WITHOUT_COST as WITHOUT_COST
from pipelines.report.figures import WITHOUT_OUTCOME as WITHOUT_OUTCOME
from pipelines.report.figures import WITHOUT_SETUP as WITHOUT_SETUP
from pipelines.report.figures import Ratio as Ratio
from pipelines.report.figures import warm_start_share as warm_start_share
