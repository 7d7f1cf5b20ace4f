"""Plots that are fit for a paper."""

from headrace._render.plots.figure import plot
from headrace._render.plots.files import save_figure, write_picture, write_plots
from headrace._render.plots.spec import check_spec

__all__ = ["check_spec", "plot", "save_figure", "write_picture", "write_plots"]
