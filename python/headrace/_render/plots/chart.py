"""A plot as plain data: panels of series of points."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import Self

import numpy as np

from headrace._errors import InputError
from headrace._schema.plot_spec import Spec
from headrace._stats.intervals import Floats, Ids
from headrace._stats.summary import Mask, Points
from headrace._stats.work import stand_in_note
from headrace._store.figure_index import Published

Curve = tuple[Floats, Floats]
ABSOLUTE, LEVELLED = "absolute", "levelled"


def _is_extra(name: str) -> bool:
    """An extra is what a figure adds to its paper's. A name may join several values by commas."""
    return re.search(r"\(extra\)\s*(,|$)", name) is not None


@dataclass(frozen=True)
class Series:
    """Marks in order of x. `x` is NaN where its key does not apply, `y` where no trial is ok.

    `points` has each mark's row in the summary. `low` and `high` bound the median `y`, except in
    a box plot, where they are the extremes and `quartiles` has a pair for each mark. A mark
    with any bit in `doubts` is hollow.
    """

    index: int
    label: str
    points: Ids
    x: Floats
    y: Floats
    low: Floats
    high: Floats
    doubts: Ids
    fell_behind: Mask
    quartiles: Floats | None = None

    @property
    def is_extra(self) -> bool:
        return _is_extra(self.label)

    @classmethod
    def of_curve(
        cls, index: int, label: str, point: int, curve: Curve, doubts: int = 0, behind: bool = False
    ) -> Self:
        """The samples or percentiles of one point, which have no intervals."""
        each = partial(np.full, len(curve[0]))
        unknown = each(np.nan)
        return cls(index, label, each(point), *curve, unknown, unknown, each(doubts), each(behind))


@dataclass(frozen=True)
class Panel:
    """In a timeline, it shows the sampled `column` over grey `references`, as part of a `stack`.

    `absent` says why a series has no ok trial here, and `gaps` why a category has none.
    """

    title: str
    series: list[Series]
    absent: dict[str, str]
    gaps: dict[int, str] = field(default_factory=dict)
    column: str | None = None
    stack: int | None = None
    references: list[Series] = field(default_factory=list)

    @property
    def drawn_points(self) -> Ids:
        return np.concatenate([each.points[np.isfinite(each.y)] for each in self.series])


@dataclass(frozen=True)
class XAxis:
    """With `categories`, a series' x values are indexes into them.

    `unit` is that of times placed by size, or of a measured column.
    """

    name: str | None
    values: list[Hashable]
    categories: list[str] | None = None
    unit: str = ""
    estimated: bool = False


@dataclass(frozen=True)
class Chart:
    spec: Spec
    points: Points
    x: XAxis
    panels: list[Panel]
    base: str | None = None  # The name of the series above which y is a percentage.
    absent: dict[str, str] = field(default_factory=dict)  # Why whole panels are left out.
    # How they were taken: ABSOLUTE or LEVELLED, or for ratios PAIRED, UNPAIRED or both.
    intervals: frozenset[str] = frozenset([ABSOLUTE])
    published: Sequence[Published] = ()  # The paper's values that have a place in it.
    typical_y: float | None = None  # Chooses the unit of y, where several charts share one.
    predicted: "Chart | None" = None  # The same plot of predictions, on the same x axis.

    @property
    def series(self) -> list[Series]:
        return [series for panel in self.panels for series in panel.series]

    @property
    def stacks(self) -> list[list[Panel]]:
        if self.spec.kind != "timeline":
            return [[panel] for panel in self.panels]
        return [list(stack) for _, stack in groupby(self.panels, lambda panel: panel.stack)]

    @property
    def title(self) -> str | None:
        title, note = self.spec.title, stand_in_note(self.points.summary)
        if not note or (title and "stand-in" in title.lower()):
            return title
        return f"{title} ({note})" if title else note

    @property
    def extra_places(self) -> list[int]:
        return [place for place, name in enumerate(self.x.categories or ()) if _is_extra(name)]

    def extra_marks(self, series: Series) -> Mask:
        return np.isin(series.x, self.extra_places) | series.is_extra

    def is_extra_panel(self, panel: Panel) -> bool:
        return _is_extra(self.spec.title or "") or _is_extra(panel.title)

    def beside(self, published: Sequence[Published]) -> "Chart":
        """Return it with these values, and with an x axis that reaches them."""
        if self.x.categories is not None:
            return self
        values = list(dict.fromkeys([*self.x.values, *(each.x for each in published if each.x)]))
        return replace(self, x=replace(self.x, values=values), published=published)

    @property
    def predictions(self) -> list[Series]:
        return [series for panel in self.panels for series in self.predictions_in(panel)]

    def predictions_in(self, panel: Panel) -> list[Series]:
        """Each has the index of the measured series of its name, and so its colour."""
        indexes = {series.label: series.index for series in self.series}
        unused = max(indexes.values()) + 1
        return [
            replace(series, index=indexes.get(series.label, unused + series.index))
            for own in (self.predicted.panels if self.predicted else ())
            if own.title == panel.title
            for series in own.series
        ]

    def like(self, panel: Panel) -> "Chart":
        """Return the part of the chart that has the same y as `panel`."""
        panels = [each for each in self.panels if each.column == panel.column]
        return replace(self, spec=self.spec.with_y(panel.column or self.spec.y), panels=panels)

    def mapped(self, change: Callable[[Series], Series], lack: str) -> "Chart":
        """Change every series, and drop those with no y. `lack` says why none may be left."""
        panels = []
        for panel in self.panels:
            if kept := [each for each in map(change, panel.series) if np.isfinite(each.y).any()]:
                panels.append(replace(panel, series=kept))
        if not panels:
            raise InputError(
                f"There is nothing to draw as kind={self.spec.kind}: {lack}. The table of the run "
                "shows what was measured."
            )
        return replace(self, panels=panels)


def with_common_looks(charts: Sequence[Chart]) -> list[Chart]:
    """Number series by their labels, so that one legend serves every chart."""
    named = [chart for chart in charts if chart.spec.kind != "heatmap"]
    ordered = (each for chart in named for each in sorted(chart.series, key=lambda s: s.index))
    indexes = {name: index for index, name in enumerate(dict.fromkeys(s.label for s in ordered))}

    def renumbered(panel: Panel) -> Panel:
        series = [replace(each, index=indexes.get(each.label, 0)) for each in panel.series]
        return replace(panel, series=series)

    return [replace(chart, panels=list(map(renumbered, chart.panels))) for chart in charts]
