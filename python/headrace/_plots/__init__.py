"""Plots that are fit for a paper."""

from headrace._plots.files import save_figure, write_picture, write_plots
from headrace._plots.plotting import plot
from headrace._plots.spec import check_spec

__all__ = ["check_spec", "plot", "save_figure", "write_picture", "write_plots"]
