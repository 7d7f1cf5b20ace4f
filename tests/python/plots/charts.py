"""Plots with the fields that only an experiment file can give, without running one."""

from headrace._render.plots import save_figure, write_picture, write_plots
from headrace._render.plots.arrangement import build_chart
from headrace._render.plots.data import plotted_data
from headrace._render.plots.figure import draw_charts
from headrace._render.plots.tables import tabulate
from headrace._schema.plot_spec import check_spec, read_spec

__all__ = [
    "check_spec",
    "data_of",
    "figure_of",
    "save_figure",
    "table_of",
    "write_picture",
    "write_plots",
]


def _chart_of(trials, entry):
    return build_chart(trials, read_spec(entry))


def data_of(trials, **entry):
    """Return what the figure's CSV file holds."""
    return plotted_data([_chart_of(trials, entry)])


def table_of(trials, **entry):
    (table,) = tabulate([_chart_of(trials, entry)])
    return table


def figure_of(trials, *entries):
    return draw_charts([_chart_of(trials, entry) for entry in entries], None)
