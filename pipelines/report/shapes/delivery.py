"""Temporary forwarding module."""

from pipelines.report.delivery import Delivery as Delivery
from pipelines.report.delivery import DeliveryDay as DeliveryDay
from pipelines.report.delivery import DeliverySection as DeliverySection
from pipelines.report.delivery import Installation as Installation
from pipelines.report.delivery import Outstanding as Outstanding
from pipelines.report.delivery import Undelivered as Undelivered
from pipelines.report.delivery import VerdictCounts as VerdictCounts
from pipelines.report.delivery import VerdictState as VerdictState
from pipelines.report.delivery import WithheldReview as WithheldReview
