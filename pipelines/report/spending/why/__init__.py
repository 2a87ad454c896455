"""Why spend moved: the change from the period before, split by factor and by who caused it."""

from pipelines.report.spending.why.answer import explain_change, why
from pipelines.report.spending.why.sentences import why_sentence
from pipelines.report.spending.why.shapes import Why

__all__ = ["Why", "explain_change", "why", "why_sentence"]
