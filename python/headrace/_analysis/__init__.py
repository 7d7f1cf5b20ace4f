"""From trials to points: medians, intervals and tables."""

from headrace._analysis.ranking import summarize
from headrace._analysis.tables import FORMATS, format_table

__all__ = ["FORMATS", "format_table", "summarize"]
