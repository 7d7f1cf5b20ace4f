"""Ticks in the unit on show. Data keep their stored units; only tick labels are scaled."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from matplotlib import ticker
from matplotlib.axis import Axis


class _Scaled(ticker.Locator):
    """Ticks that are round in the unit on show, which for MiB is no power of ten."""

    def __init__(self, factor: float, **options: Any) -> None:
        super().__init__(**options)
        self._factor = factor

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        ticks = super().tick_values(vmin / self._factor, vmax / self._factor)
        return [tick * self._factor for tick in ticks]


class _Linear(_Scaled, ticker.MaxNLocator): ...


class _Log(_Scaled, ticker.LogLocator): ...


def set_ticks(
    axis: Axis, factor: float, ratio: float = 1, whole: bool = False, bins: int = 0
) -> None:
    """`ratio` is that of the largest value to the smallest, for a logarithmic axis."""
    if axis.get_scale() == "log":
        labelled = (1,) if ratio > 200 else (1, 2, 5) if ratio > 3 else range(1, 10)
        axis.set_major_locator(_Log(factor, subs=labelled, numticks=12))
        axis.set_minor_locator(_Log(factor, subs=range(2, 10), numticks=12))
        axis.set_minor_formatter(ticker.NullFormatter())
    else:
        axis.set_major_locator(
            _Linear(factor, nbins=bins or "auto", steps=[1, 2, 5, 10], integer=whole)
        )
    axis.set_major_formatter(ticker.FuncFormatter(partial(_label, factor)))


def _label(factor: float, tick: float, _: int) -> str:
    return ticker.Formatter.fix_minus(f"{tick / factor:.10g}")
