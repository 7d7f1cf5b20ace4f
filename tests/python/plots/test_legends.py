"""Where legends go, also in a figure of the caller's."""

from itertools import combinations

import pytest
from analysis.synthetic import make_trials
from matplotlib.figure import Figure

import headrace

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
TRIALS = make_trials(workers=[1, 2, 4], allocator=["glibc", "jemalloc", "slab"])


def texts_of(legends):
    return [text.get_text() for legend in legends for text in legend.get_texts()]


def decorated(ax):
    return [ax.bbox, ax.xaxis.get_tightbbox(), ax.yaxis.get_tightbbox()]


@pytest.mark.parametrize("layout", [None, "constrained", "tight afterwards"])
def test_three_plots_across_a_page_share_a_legend_and_overlap_nothing(layout):
    figure = Figure(figsize=(7, 2.1), layout=layout if layout == "constrained" else None)
    axes = figure.subplots(1, 3)
    headrace.plot(TRIALS, ax=axes[0])
    headrace.plot(TRIALS, y="power_w", ax=axes[1])
    headrace.plot(TRIALS.query("allocator != 'glibc'"), y="latency_p99_us", ax=axes[2])
    if layout == "tight afterwards":
        figure.tight_layout()
    figure.draw_without_rendering()

    assert texts_of(figure.legends).count("slab") == 1
    slabs = [line for ax in axes for line in ax.lines if line.get_label() == "slab"]
    assert len(slabs) == 3 and len({line.get_color() for line in slabs}) == 1
    groups = [*map(decorated, axes), [each.get_window_extent() for each in figure.legends]]
    for ours, theirs in combinations(groups, 2):
        assert not any(a.overlaps(b.padded(-1)) for a in ours for b in theirs)
    page = figure.bbox.padded(1)
    assert all(page.contains(*box.min) and page.contains(*box.max) for g in groups for box in g)
    assert min(min(ax.bbox.size) for ax in axes) / figure.dpi > 1


def test_a_legend_goes_where_it_is_asked_to():
    assert not headrace.plot(TRIALS, legend=False).legends
    beside = headrace.plot(TRIALS, legend="right", legend_notes=False)
    assert texts_of(beside.legends) == ["glibc", "jemalloc", "slab"]
    assert beside.legends[0].get_window_extent().x0 >= beside.axes[0].bbox.x1

    (ax,) = headrace.plot(TRIALS, legend="lower right", legend_columns=3).axes
    box = ax.get_legend().get_window_extent()
    assert ax.bbox.contains(*box.min) and box.y1 < ax.bbox.y0 + ax.bbox.height / 4
    with pytest.raises(headrace.InputError, match="upper left"):
        headrace.plot(TRIALS, legend="top")
