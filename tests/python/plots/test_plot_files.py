from pathlib import Path

import pytest
from analysis.synthetic import make_trials, spoil
from matplotlib.figure import Figure
from plots.charts import check_spec, figure_of, save_figure, write_plots

from headrace import InputError

KEYS = ["workers", "allocator", "rate", "window.length"]
TRIALS = make_trials(1, workers=[1, 2])


def test_default_plots_are_those_with_values_in_three_formats(tmp_path):
    paths = write_plots(TRIALS.assign(latency_p99_us=None), tmp_path / "plots")
    assert sorted(paths) == sorted((tmp_path / "plots").iterdir())
    assert [path.stem for path in paths[::3]] == ["throughput", "power", "memory"]
    starts = {".png": b"\x89PNG", ".svg": b"<?xml", ".pdf": b"%PDF"}
    assert all(path.read_bytes().startswith(starts[path.suffix]) for path in paths)
    assert write_plots(spoil(TRIALS, TRIALS.repeat == 0), tmp_path) == []


def test_names_are_safe_and_distinct_and_one_bad_plot_spares_the_rest(tmp_path):
    specs = [{"where": {"workers": "3"}}, {"name": "../a b"}, {"name": "a/b"}]
    with pytest.raises(InputError, match=r"Did not plot throughput\. No trial has workers=3"):
        write_plots(TRIALS, tmp_path / "plots", specs)
    written = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*.pdf")}
    assert written == {"plots/a-b.pdf", "plots/a-b-2.pdf"}


def test_text_from_yaml_matches_typed_values():
    trials = make_trials(
        1, workers=[1, 2], rate=[100_000, "max"], chain=[True, False], duration=[0.5, 1.0]
    )
    entry = {
        "x": "chain",
        "by": "workers",
        "where": {"rate": "100k", "duration": "500ms"},
        "labels": {"2": "Two", "true": "Chained"},
        "title": "Paced",
        "size": "4x3",
    }
    figure = figure_of(trials, entry)
    (ax,) = figure.axes
    assert [text.get_text() for text in figure.legends[-1].get_texts()] == ["workers=1", "Two"]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["Chained", "false"]
    assert (figure.get_suptitle(), ax.get_ylabel()) == ("Paced", "Throughput (k tuples/s)")


def test_any_figure_is_saved_without_type_3_fonts_and_the_same_each_time(tmp_path):
    figure = Figure()
    figure.suptitle("Mine")
    for name in ("a.pdf", "b.PDF", "a.svg", "b.svg"):
        save_figure(figure, tmp_path / name)
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert pdf == (tmp_path / "b.PDF").read_bytes()
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    target = tmp_path / "plot.svg"
    target.write_text("old")
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        save_figure(Figure(), target)
    assert (list(tmp_path.iterdir()), target.read_text()) == ([target], "old")


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"End it in \.png, \.svg or \.pdf"):
        save_figure(Figure(), tmp_path / "plot.jpg")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"titel": "T"}, "Did you mean 'title'"),
        ({"x": "worker"}, "Did you mean 'workers'"),
        ({"x": ["workers", "rate"]}, "`x` must be text"),
        ({"y": "power"}, "Did you mean 'power_w'"),
        ({"y": "status"}, "not a measured number"),
        ({"by": "power_w"}, "is a result"),
        ({"where": {"window": {"lenght": "5"}}}, "Did you mean 'window.length'"),
        ({"where": "rate=max"}, "`where` must be a mapping"),
        ({"labels": ["a"]}, "`labels` must be a mapping"),
        ({"size": "wide"}, "not a width and a height"),
        ({"yscale": "ln"}, "'linear' or 'log'"),
        ({"kind": "bars"}, "Did you mean 'bar'"),
        ({"y": ["power_w", "wall_s"]}, "takes one y"),
        ({"where": {"rate": []}}, "'rate' has no value"),
    ],
)
def test_check_spec_names_what_is_wrong(change, message):
    good = {"x": "workers", "by": ["allocator", "rate"], "where": {"window": {"length": "5"}}}
    check_spec(good, KEYS)
    with pytest.raises(InputError, match=message):
        check_spec(good | change, KEYS)
