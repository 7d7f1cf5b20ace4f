from pathlib import Path

import pytest
from analysis.synthetic import make_trials, spoil
from harness_support import headrace_in_process
from internals import figure_of
from plots.pictures import check_plot, plot_command
from report.folders import store_trials

from headrace import InputError

TRIALS = make_trials(1, workers=[1, 2])


def test_a_large_run_gets_each_plot_that_can_be_drawn_and_the_reason_for_the_others(tmp_path):
    plots = [{"y": "power_w"}, {"name": "cramped", "size": "1.5x1.5", "title": "long " * 99}, {}]
    done = plot_command(make_trials(501, workers=[1, 2]), tmp_path, plots=plots)
    assert {path.stem for path in tmp_path.glob("plots/*.pdf")} == {"power", "throughput"}
    assert done.returncode == 2 and "Did not plot cramped" in done.stderr


def test_default_plots_are_those_with_values_in_three_formats(tmp_path):
    done = plot_command(TRIALS.assign(latency_p99_us=None), tmp_path)
    paths = list(map(Path, done.stdout.splitlines()))
    assert sorted(paths) == sorted((tmp_path / "plots").iterdir())
    assert [path.stem for path in paths[::3]] == ["throughput", "power", "memory"]
    starts = {".png": b"\x89PNG", ".svg": b"<?xml", ".pdf": b"%PDF"}
    assert all(path.read_bytes().startswith(starts[path.suffix]) for path in paths)
    assert plot_command(spoil(TRIALS, TRIALS.repeat == 0), tmp_path / "failed").stdout == ""


def test_names_are_safe_and_distinct_and_one_bad_plot_spares_the_rest(tmp_path):
    specs = [{"where": {"workers": "3"}}, {"name": "../a b"}, {"name": "a/b"}]
    done = plot_command(TRIALS, tmp_path, plots=specs)
    assert done.returncode == 2
    assert "throughput" in done.stderr and "workers=3" in done.stderr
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


def test_a_plot_is_saved_without_type_3_fonts_and_the_same_each_time(tmp_path):
    run = store_trials(tmp_path / "run", TRIALS)
    for name in ("a.pdf", "b.PDF", "a.svg", "b.svg"):
        headrace_in_process("plot", run, "--to", tmp_path / name)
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
    done = plot_command(TRIALS, tmp_path / "run", "--to", target)
    assert (done.returncode, "No space left" in done.stderr) == (2, True)
    assert (set(tmp_path.iterdir()), target.read_text()) == ({target, tmp_path / "run"}, "old")


def test_an_unknown_suffix_is_refused(tmp_path):
    done = plot_command(TRIALS, tmp_path, "--to", tmp_path / "plot.jpg")
    assert done.returncode == 2
    assert all(suffix in done.stderr for suffix in (".jpg", ".png", ".svg", ".pdf"))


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
def test_a_bad_entry_is_refused_with_what_is_wrong(change, message):
    good = {"x": "workers", "by": ["allocator", "rate"], "where": {"window": {"length": "5"}}}
    check_plot(good)
    with pytest.raises(InputError, match=message):
        check_plot(good | change)
