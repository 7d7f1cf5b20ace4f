"""Where the panels of a figure go. Those of a timeline stand in stacks, which share an x axis."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from headrace._render.plots.chart import Chart, Panel
from headrace._schema.plot_spec import Size

_LONE_PANEL = (4.8, 3.0)
_PANEL = (3.3, 2.6)
_LONE_STACK_WIDTH = 6.0
_STACKED_PANEL_HEIGHT = 1.35


@dataclass(frozen=True)
class Cell:
    """One panel, or a stack of them."""

    chart: Chart
    panels: list[Panel]


@dataclass(frozen=True)
class _Band:
    """Rows of cells that are about as high as each other."""

    cells: list[Cell]
    rows: int
    columns: int
    row_inches: float


class Placement:
    def __init__(self, charts: Sequence[Chart], size: Size | None) -> None:
        cells = [Cell(chart, stack) for chart in charts for stack in chart.stacks]
        width, height = _LONE_PANEL if len(cells) == 1 else _PANEL
        if len(cells) == 1 and len(cells[0].panels) > 1:
            width = _LONE_STACK_WIDTH
        most_categories = max(len(chart.x.categories or ()) for chart in charts)
        width = max(width, 0.8 + 0.2 * min(most_categories, 60))
        if heatmaps := [cell.panels[0] for cell in cells if cell.chart.spec.kind == "heatmap"]:
            width = max(width, 2.2 + 0.4 * min(most_categories, 30))
            height = max(height, 0.8 + 0.22 * max(len(panel.series) for panel in heatmaps))

        self._bands = []
        for _, group in groupby(cells, lambda cell: len(cell.panels) > 1):
            alike = list(group)
            stack_inches = 0.5 + _STACKED_PANEL_HEIGHT * max(len(cell.panels) for cell in alike)
            self._bands.append(_Band(alike, *_grid(len(alike), size), max(height, stack_inches)))
        self.rows = sum(band.rows for band in self._bands)
        self._heights = [band.rows * band.row_inches for band in self._bands]
        width *= max(band.columns for band in self._bands)
        if len(self._bands) > 1:
            width = max(width, _LONE_STACK_WIDTH)
        self.size = size or (width, sum(self._heights))

    def add_axes(self, figure: Figure) -> Iterator[tuple[Cell, list[Axes]]]:
        """Yield each cell with new axes for its panels, from top to bottom."""
        count = len(self._bands)
        whole = figure.add_gridspec(count, 1, height_ratios=self._heights) if count > 1 else None
        for number, band in enumerate(self._bands):
            shape = band.rows, band.columns
            grid = (
                figure.add_gridspec(*shape) if whole is None else whole[number].subgridspec(*shape)
            )
            for place, cell in enumerate(band.cells):
                if (depth := len(cell.panels)) == 1:
                    yield cell, [figure.add_subplot(grid[place])]
                    continue
                stack = grid[place].subgridspec(depth, 1)
                top = figure.add_subplot(stack[0])
                below = (figure.add_subplot(stack[row], sharex=top) for row in range(1, depth))
                yield cell, [top, *below]


def _grid(count: int, size: Size | None) -> tuple[int, int]:
    columns = count if count <= 3 else math.ceil(math.sqrt(count))
    if size is not None:
        columns = max(1, min(count, round(math.sqrt(count * size[0] / size[1] / 1.1))))
    rows = math.ceil(count / columns)
    return rows, math.ceil(count / rows)
