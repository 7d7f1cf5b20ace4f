import io
import pickle
import subprocess
import sys
from itertools import combinations

import matplotlib
import numpy as np
import pandas as pd
import pytest
from analysis.synthetic import make_trials, spoil, without_attrs
from internals import data_of
from matplotlib.figure import Figure

from headrace import InputError, plot

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
GRID = make_trials(workers=[1, 2], allocator=["glibc", "jemalloc", "slab"], rate=[100_000, "max"])
FLAT_OUT = GRID[GRID.rate == "max"]


def curves(ax):
    return {line.get_label(): line for line in ax.lines if not line.get_label().startswith("_")}


def legend_texts(figure):
    return [text.get_text() for legend in figure.legends for text in legend.get_texts()]


def marked(ax, wanted):
    return sorted(x for line in ax.lines if wanted(line) for x in line.get_xdata())


def inside(box, figure):
    return all(figure.bbox.padded(1).contains(*corner) for corner in box.corners())


def test_other_keys_become_panels_of_medians_and_intervals():
    figure = plot(without_attrs(GRID))
    paced, flat_out = figure.axes
    assert [ax.get_title() for ax in figure.axes] == ["rate=100k", "rate=max"]
    assert paced.get_ylabel() == "Throughput (k tuples/s)"
    assert flat_out.get_ylabel() == "Throughput (M tuples/s)"
    assert flat_out.get_ylim()[0] == 0
    glibc = FLAT_OUT[FLAT_OUT.allocator == "glibc"].groupby("workers").throughput_per_s
    assert list(curves(flat_out)["glibc"].get_ydata()) == pytest.approx(list(glibc.median()))
    bars = np.array(flat_out.collections[0].get_segments())[:, :, 1]
    assert bars == pytest.approx(np.column_stack([glibc.min(), glibc.max()]))
    handles = figure.legends[-1].legend_handles
    assert len({h.get_marker() for h in handles}) == len({h.get_color() for h in handles}) == 3


def test_tick_labels_are_in_the_unit_on_the_axis():
    (ax,) = plot(FLAT_OUT, y="peak_rss_bytes").axes
    assert ax.get_ylabel() == "Peak memory (MiB)"
    ticks = dict(zip(ax.get_yticks(), ax.get_yticklabels(), strict=True))
    assert ticks[40 * 2**20].get_text() == "40"


def test_limits_of_the_machine_are_marked_and_explained():
    figure = plot(make_trials(workers=[1, 2, 4], cores=4, rate=[42_000_000]))
    assert marked(figure.axes[0], lambda line: line.get_markerfacecolor() == "white") == [4]
    assert marked(figure.axes[0], lambda line: line.get_marker() == "x") == [1]
    assert legend_texts(figure) == ["95% interval", "more threads than cores", "did not keep up"]


def test_estimated_energy_is_labelled_and_kept_apart_from_measured():
    trials = FLAT_OUT.copy()
    trials.loc[trials.allocator == "slab", "energy_source"] = "rapl"
    measured, estimated = plot(trials, y="power_w").axes
    assert (measured.get_ylabel(), list(curves(measured))) == ("Power (W)", ["slab"])
    assert estimated.get_ylabel() == "Power, estimated (W)"


def test_a_series_without_x_is_a_line_with_a_band():
    trials = make_trials(pattern=["seq", "key_farm"], workers=[1, 2])
    (ax,) = plot(without_attrs(trials)).axes
    seq = trials[trials.pattern == "seq"].throughput_per_s
    assert list(curves(ax)["seq"].get_ydata()) == pytest.approx([seq.median()] * 2)
    (band,) = ax.patches
    ends = ax.transData.inverted().transform(band.get_window_extent())[:, 1]
    assert list(ends) == pytest.approx([seq.min(), seq.max()])


def test_a_failed_point_is_a_gap_and_an_unavailable_series_is_absent():
    trials = make_trials(workers=[1, 2, 3], allocator=["slab", "hoard"])
    trials = spoil(trials, (trials.workers == 2) | (trials.allocator == "hoard"))
    lines = curves(plot(trials).axes[0])
    assert list(lines) == ["slab"]
    assert list(np.isnan(lines["slab"].get_ydata())) == [False, True, False]


def test_wide_ranges_are_logarithmic_and_mixed_values_are_categories():
    (ax,) = plot(GRID[GRID.workers == 1], x="rate", y="latency_p99_us").axes
    assert [label.get_text() for label in ax.get_xticklabels()] == ["100k", "max"]
    assert ax.get_yscale() == "log"
    assert plot(make_trials(1, workers=[1, 4, 16, 64])).axes[0].get_xscale() == "log"
    assert plot(make_trials(1, workers=[1, 16, 32, 48])).axes[0].get_xscale() == "linear"


def test_plotting_by_a_key_that_variants_set_does_not_also_split_by_variant():
    variants = {
        f"{ownership} {allocator}": {"ownership": ownership, "allocator": allocator}
        for ownership in ("copy", "wrapper")
        for allocator in ("glibc", "slab")
    }
    figure = plot(make_trials(1, variants, workers=[1, 2]), by="allocator")
    assert [ax.get_title() for ax in figure.axes] == ["ownership=copy", "ownership=wrapper"]


def test_a_users_column_can_be_y():
    trials = FLAT_OUT.assign(tail=FLAT_OUT.latency_p99_us / FLAT_OUT.latency_p50_us)
    (ax,) = plot(trials, y="tail").axes
    assert list(curves(ax)["slab"].get_ydata()) == [4, 4]


def test_a_single_trial_is_one_point():
    (ax,) = plot(make_trials(1, pattern=["seq"], rate=[5000]).iloc[0]).axes
    assert {y for line in ax.lines for y in line.get_ydata()} == {5000}


@pytest.mark.parametrize("seeds", [[1], [1, 2, 3]])
def test_given_axes_get_every_setting_as_a_series_clear_of_the_legend(seeds):
    figure = Figure()
    ax = figure.subplots()
    trials = pd.concat([GRID.assign(seed=seed) for seed in seeds])
    assert plot(trials, by="allocator", ax=ax) is figure
    figure.draw_without_rendering()
    assert len(curves(ax)) == 6 * len(seeds)
    legend = ax.get_legend().get_window_extent()
    assert not any(legend.overlaps(line.get_window_extent()) for line in curves(ax).values())
    assert inside(legend, figure)


@pytest.mark.parametrize(
    "options", [{}, {"x": "allocator"}, {"by": ["allocator", "workers"]}, {"size": (3.3, 5)}]
)
def test_long_labels_are_neither_clipped_nor_overlapped(options):
    names = [f"/opt/an/unusually/long/path/to/the/allocator/number/{i}/lib.so" for i in range(5)]
    figure = plot(make_trials(allocator=names, workers=[1, 2]), y="power_w", **options)
    figure.draw_without_rendering()
    boxes = [each.get_tightbbox() for each in (*figure.axes, *figure.legends)]
    assert all(inside(box, figure) for box in boxes)
    ticks = [label.get_window_extent() for label in figure.axes[0].get_xticklabels()]
    for group in (boxes, ticks):
        assert not any(a.overlaps(b.padded(-1)) for a, b in combinations(group, 2))


def test_dollars_are_not_mathematics():
    figure = plot(FLAT_OUT, labels={"slab": r"$\nonsense{ for $5"})
    figure.savefig(io.BytesIO(), format="png")
    assert r"\$\nonsense{ for \$5" in legend_texts(figure)


def test_a_style_applies_to_its_figure_alone_and_cannot_bring_type_3_fonts(tmp_path):
    style = tmp_path / "paper.mplstyle"
    style.write_text("font.size: 7\npdf.fonttype: 3\naxes.prop_cycle: cycler(color=['r', 'k'])\n")
    before = dict(dict.items(matplotlib.rcParams))
    figure = pickle.loads(pickle.dumps(plot(FLAT_OUT, style=style, size=(4, 3))))
    figure.savefig(tmp_path / "mine.pdf")
    assert dict(dict.items(matplotlib.rcParams)) == before
    assert list(figure.get_size_inches()) == [4, 3]
    assert figure.axes[0].xaxis.label.get_size() == 7
    assert curves(figure.axes[0])["glibc"].get_color() == "r"
    pdf = (tmp_path / "mine.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf


def test_a_figure_shows_itself_in_jupyter_without_pyplot_which_would_show_it_again():
    program = (
        "import sys, pandas, headrace;"
        "figure = headrace.plot(pandas.DataFrame({'workers': [1], 'throughput_per_s': [5.0]}));"
        "assert figure._repr_png_().startswith(b'\\x89PNG');"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": "wokers"}, "Did you mean 'workers'"),
        ({"y": "throughput"}, "Did you mean 'throughput_per_s'"),
        ({"y": "workers"}, "not a measured number"),
        ({"y": "energy_j"}, "null in every ok trial"),
        ({"x": "rate", "by": "rate"}, "given twice"),
        ({"size": (0, 3)}, "1.5 to 40 inches"),
        ({"size": (1.5, 1.5)}, "do not fit in 1.5x1.5"),
        ({"style": "absent.mplstyle"}, "Cannot read the style"),
        ({"ax": [1, 2]}, "must be one Axes"),
    ],
)
def test_bad_options_get_a_clear_message(options, message):
    with pytest.raises(InputError, match=message):
        plot(GRID, **options)


def test_frames_that_cannot_be_drawn_get_a_clear_message():
    for trials, message in (
        (GRID.head(0), "no trials"),
        (spoil(GRID, GRID.repeat >= 0), "no trial is ok"),
        (make_trials(1, workers=[1, 2], seed=range(41)), "make 41 series"),
    ):
        with pytest.raises(InputError, match=message):
            plot(trials)


def test_a_time_that_is_stored_in_seconds_is_labelled_as_it_is_typed():
    trials = make_trials(1, workers=[1, 2]).assign(duration=lambda rows: rows.workers / 1000)
    data = data_of(trials.assign(workers=1), x="workers", by="duration", labels={"2ms": "Long"})
    assert "Long" in set(data.series)
