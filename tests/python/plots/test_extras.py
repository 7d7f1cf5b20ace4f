"""Extras, and what has nothing to show."""

import pandas as pd
import pytest
from analysis.synthetic import make_trials, spoil
from internals import data_of, figure_of
from matplotlib.colors import to_rgba
from plots.pictures import draw_figure

TRIALS = make_trials(1, workers=[1, 2], allocator=["glibc", "hoard", "slab"])
WITHOUT_HOARD = spoil(TRIALS, TRIALS.allocator == "hoard", status="unavailable")
ENTRY = {"x": "workers", "by": "allocator", "labels": {"slab": "ours (extra)"}}


def legend_of(figure):
    return [text.get_text() for legend in figure.legends for text in legend.get_texts()]


@pytest.mark.parametrize(
    ("change", "count"),
    [
        ({}, 2),
        ({"x": "allocator", "by": "workers"}, 2),
        ({"by": []}, 2),
        ({"by": ["allocator", "workers"], "x": "pattern"}, 2),
        ({"title": "Light kernel (extra)"}, 6),
        ({"labels": {"slab": "(extra) large"}}, 0),
    ],
)
def test_the_data_say_which_marks_are_extras(change, count):
    data = data_of(TRIALS, **ENTRY | change)
    assert data.extra.sum() == count
    assert not count or data.extra[data.y.idxmax()]


def test_an_extra_line_is_dotted_and_an_absent_one_is_named():
    figure = figure_of(WITHOUT_HOARD, ENTRY)
    lines = {line.get_label(): line for line in figure.axes[0].lines}
    assert lines["ours (extra)"].is_dashed() and not lines["glibc"].is_dashed()
    assert "hoard: not installed" in legend_of(figure)


def test_an_extra_bar_is_hatched_whether_hollow_or_not_and_an_empty_place_says_why():
    entry = ENTRY | {"kind": "bar", "x": "allocator", "by": "workers"}
    (ax,) = figure_of(WITHOUT_HOARD, entry).axes
    bars = [bar for bars in ax.containers for bar in bars]
    looks = [(bool(bar.get_hatch()), bar.get_facecolor() == to_rgba("white")) for bar in bars]
    assert looks == [(False, False), (True, False), (False, True), (True, True)]
    assert [(text.get_text(), text.get_position()[0]) for text in ax.texts] == [
        ("not installed", 1)
    ]


def test_an_extra_panel_is_tinted_and_an_absent_one_is_named():
    figure = figure_of(WITHOUT_HOARD, ENTRY | {"by": []})
    assert [ax.get_facecolor() == to_rgba("white") for ax in figure.axes] == [True, False]
    assert "allocator=hoard: not installed" in legend_of(figure)


def test_a_plot_of_what_is_not_installed_spares_the_rest_of_its_picture(tmp_path):
    hoard, glibc = ({"where": {"allocator": name}, "title": name} for name in ("hoard", "glibc"))
    assert draw_figure(WITHOUT_HOARD, tmp_path, hoard, glibc) is None
    assert set(pd.read_csv(tmp_path / "figure.csv").panel) == {"glibc"}
    assert "hoard: not installed" in (tmp_path / "figure.tex").read_text()
    assert "no trial is ok" in draw_figure(WITHOUT_HOARD, tmp_path / "none", hoard)
