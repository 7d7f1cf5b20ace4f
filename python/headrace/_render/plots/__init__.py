"""Plots that are fit for a paper."""

from headrace._render.plots.figure import plot
from headrace._render.plots.files import save_figure, write_picture, write_plots

__all__ = ["plot", "save_figure", "write_picture", "write_plots"]
