"""The figures that ship."""

import re

import pytest
from harness_support import headrace_command

from headrace import InputError
from headrace._config.experiment_file import SCALES, load_experiment, shipped_figures
from headrace._figures.selection import select_figures
from headrace._sweep.runs import check_sweep


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(
    "figure", [name for name in shipped_figures() if not load_experiment(name).profile]
)
def test_every_point_can_run_and_every_key_has_effect(figure, scale, capsys):
    experiment = load_experiment(figure, scale)
    jobs = check_sweep(experiment, None).jobs
    assert experiment.description
    assert experiment.plots
    assert len(jobs) > 1
    # A figure may name a malloc that this machine lacks.
    assert {job.forecast for job in jobs} <= {"ready", "unavailable"}
    warnings = capsys.readouterr().err.splitlines()
    # One worker has nothing to copy, but its point is the base of a speedup.
    expected = "oversubscribed|manager off|unavailable|wrap_ff and .*cpy_ff are the same at some"
    assert [line for line in warnings if not re.search(expected, line)] == []


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(
    ("number", "peers"),
    [(15, {"flink"}), (16, {"flink"}), *((n, {"flink", "storm"}) for n in (20, 21, 22))],
)
def test_flink_and_storm_are_added_on_request(number, peers, scale):
    def points(**options):
        jobs = check_sweep(load_experiment(f"windflow-{number}", scale, **options), None).jobs
        return [job.point for job in jobs if job.forecast != "unsupported"]

    added = points(with_jvm=True)
    assert [point for point in added if point["runtime"] == "native"] == points()
    assert {point["runtime"] for point in added} == {"native", *peers}


@pytest.mark.parametrize("scale", SCALES)
def test_the_best_points_of_alloc_7_are_those_of_6a_and_6b(scale):
    alone, stacked, best = (
        dict(load_experiment(f"alloc-{number}", scale).axes) for number in ("6a", "6b", "7")
    )
    assert best.pop("allocator") == [*alone.pop("allocator"), *stacked.pop("allocator"), "static"]
    assert best == alone == stacked


def test_names_choose_figures():
    assert list(select_figures(["windflow-17"])) == ["windflow-17a", "windflow-17b"]
    assert list(select_figures(["windflow-21", "windflow-15", "windflow-21"])) == [
        "windflow-21",
        "windflow-15",
    ]
    assert {"windflow-15", "windflow-22"} <= select_figures(["windflow"]).keys()
    assert select_figures(["windflow"]).keys() <= select_figures([]).keys()
    assert "quickstart" not in select_figures([])
    with pytest.raises(InputError, match="not a figure"):
        select_figures(["windflow-2"])


def test_list_names_figures_and_runs_nothing(in_tmp_path):
    done = headrace_command("figures", "windflow-17", "--list")
    assert done.returncode == 0
    names = [line.split()[0] for line in done.stdout.splitlines() if not line.startswith(" ")]
    assert names == ["figure", "windflow-17a", "windflow-17b"]
    assert not any(in_tmp_path.iterdir())
