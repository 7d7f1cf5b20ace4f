"""One HTML page on a run or a folder of figures."""

from headrace._render.pages.report import write_report

__all__ = ["write_report"]
