"""Temporary forwarding module."""

from pipelines.report.goals.budgets import BudgetAlert as BudgetAlert
from pipelines.report.goals.budgets import BudgetDay as BudgetDay
from pipelines.report.goals.budgets import ReportedBudget as ReportedBudget
from pipelines.report.goals.objectives import Burn as Burn
from pipelines.report.goals.objectives import BurnRate as BurnRate
from pipelines.report.goals.objectives import ReportedObjective as ReportedObjective
