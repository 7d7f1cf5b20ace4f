"""One HTML page on a run or a folder of figures."""

from headrace._report.writing import write_report

__all__ = ["write_report"]
