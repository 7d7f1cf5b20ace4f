"""The figures that ship."""

import functools
import json
import re

import pytest
from harness_support import REPOSITORY, headrace_in_process
from internals import planned_figure, work_of

import headrace

# Each paper's figures, with their numbers of claims.
CATALOGUE = {
    "alloc": "5a:2 5b:6 6a:3 6b:2 7:1 table1:1",
    "windflow": "15:3 16:2 17a:2 17b:2 18:1 20:2 21:1 22:2 23:2 24:1",
    "thesis": "2.1:1 2.2:1 2.3:1 2.4:2 8.1:5 8.2:4 8.3:4 8.4:4 8.5:5 8.6:1 8.7:0 8.8:1 hash:2",
    "power": "1:2 6:3 7:2 8:3 9:1 10:3 11:2 12:2 13:1 14:2 table1:1 table2:2",
    "streamflow": "recycle:3 larson:4 consume:2 knary:2",
}
CLAIMS = {
    f"{paper}-{entry.partition(':')[0]}": int(entry.partition(":")[2])
    for paper, entries in CATALOGUE.items()
    for entry in entries.split()
}
MACHINES = [
    ("quick", 2),
    ("paper", 256),
    *(pytest.param("quick", cores, marks=pytest.mark.slow) for cores in (1, 8, 24, 64, 256)),
    pytest.param("paper", 2, marks=pytest.mark.slow),
]


checked = functools.cache(planned_figure)


def chosen_by(*names):
    done = headrace_in_process("figures", *names, "--list")
    assert done.returncode == 0, done.stderr
    heading, *rows = (line for line in done.stdout.splitlines() if not line.startswith(" "))
    assert heading.startswith("figure ")
    return [row.split()[0] for row in rows]


def test_the_whole_catalogue_ships():
    assert len(CLAIMS) == 45
    assert sorted(chosen_by()) == sorted(CLAIMS)


def test_the_reference_run_has_every_figure_and_claim():
    folder = REPOSITORY / "results" / "reference"
    figures = json.loads((folder / "figures.json").read_text())["figures"]
    assert {name: len(figure["verdicts"]) for name, figure in figures.items()} == CLAIMS
    assert all((folder / f"{name}.{kind}").exists() for name in CLAIMS for kind in ("png", "csv"))


@pytest.mark.parametrize(("scale", "cores"), MACHINES)
@pytest.mark.parametrize("name", CLAIMS)
def test_every_point_and_claim_can_run_and_every_key_has_effect(name, scale, cores):
    figure = checked(name, scale, cores)
    assert figure.experiment.description
    if figure.profile:
        assert "stand-in" in figure.experiment.description
        assert [job.forecast for job in figure.profile.missing] == ["ready"]
    else:
        assert figure.experiment.plots and len(figure.sweep.jobs) > 1
    # A figure may name a malloc that this machine lacks.
    jobs = [job for sweep in figure.sweeps().values() for job in sweep.jobs]
    assert {job.forecast for job in jobs} <= {"ready", "unavailable"}
    # One worker has nothing to copy, but its point is the base of a speedup.
    expected = "oversubscribed|manager off|unavailable|wrap_ff and .*cpy_ff are the same at some"
    assert [line for line in figure.warnings.splitlines() if not re.search(expected, line)] == []

    assert figure.paper.stated.citation and figure.paper.stated.caption
    assert figure.paper.stated.parameters
    assert not [each.published.name for each in figure.paper.values if each.published.reason]

    numbers = [plan.number for plan in figure.plans]
    assert numbers == [str(number + 1) for number in range(CLAIMS[name])]
    for plan in figure.plans:
        assert plan.claim.paper
        assert cores < 256 or not (plan.is_reduced or "needs" in plan.obstacle)
        for question in plan.questions:
            if hasattr(question, "factors"):
                sides = [tuple(map(work_of, factor.points)) for factor in question.factors]
                assert len(sides) == 1 or len(set(sides)) > 1, question.subject


@pytest.mark.parametrize(("scale", "cores"), MACHINES[:2])
@pytest.mark.parametrize(
    ("number", "peers"),
    [(15, {"flink"}), (16, {"flink"}), *((n, {"flink", "storm"}) for n in (20, 21, 22))],
)
def test_flink_and_storm_are_added_on_request(number, peers, scale, cores):
    def points(**options):
        jobs = checked(f"windflow-{number}", scale, cores, **options).sweep.jobs
        return [job.point for job in jobs if job.forecast != "unsupported"]

    added = points(with_jvm=True)
    native = [point for point in added if point["runtime"] == "native"]
    assert set(map(work_of, native)) == set(map(work_of, points()))
    assert {point["runtime"] for point in added} == {"native", *peers}


@pytest.mark.parametrize(("scale", "cores"), MACHINES[:2])
@pytest.mark.parametrize(
    ("name", "sources"),
    [
        ("alloc-7", ["alloc-5b", "alloc-6a", "alloc-6b"]),
        ("power-13", ["power-12"]),
        ("thesis-8.6", ["thesis-8.5"]),
    ],
)
def test_a_figure_that_shows_others_trials_needs_none_of_its_own(name, sources, scale, cores):
    def works(name):
        return set(map(work_of, checked(name, scale, cores).sweep.grid.points))

    assert works(name) <= set().union(*map(works, sources))


def test_the_figures_of_a_paper_cite_it_alike():
    cited = {
        (name.split("-")[0], checked(name, "quick", 2).paper.stated.citation) for name in CLAIMS
    }
    assert len(cited) == len({citation for _, citation in cited}) == len(CATALOGUE)


def test_names_choose_figures_and_a_list_runs_nothing(in_tmp_path):
    assert chosen_by("windflow-17") == ["windflow-17a", "windflow-17b"]
    assert chosen_by("thesis-2") == [f"thesis-2.{number}" for number in range(1, 5)]
    assert chosen_by("windflow-21", "windflow-15", "windflow-21") == ["windflow-21", "windflow-15"]
    assert set(chosen_by("windflow")) == {name for name in CLAIMS if name.startswith("windflow")}
    with pytest.raises(headrace.InputError, match="not a figure"):
        headrace.figures("windflow-2", dry_run=True)
    assert not any(in_tmp_path.iterdir())
