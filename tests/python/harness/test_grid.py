"""From arguments, keywords and experiment files to points."""

from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
import yaml
from harness_support import CPUS, TINY, headrace_in_process, points_of

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def resolved(*experiment, **keys):
    return yaml.safe_load(headrace.sweep(*experiment, cfg=True, **keys))


def values_of(argument):
    """What the command makes of KEY=VALUES, beside the keys under which that one applies."""
    name = argument.partition("=")[0]
    beside = {"window.length": "1s"} if name == "window.lateness" else {}
    if name.startswith("input."):
        beside = {"input.path": "in.csv", "input.values": "v", "input.time": "t"}
    others = (f"{key}={value}" for key, value in beside.items() if key != name)
    done = headrace_in_process("sweep", argument, *others, "--cfg")
    assert done.returncode == 0, done.stderr
    sections = yaml.safe_load(done.stdout)
    return sections.get("sweep", {}).get(name) or [sections["set"][name]]


def written(text, name="study.yaml"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return name


@pytest.mark.parametrize(
    ("argument", "values"),
    [
        ("workers=1,2,4", [1, 2, 4]),
        ("workers=range(1,4)", [1, 2, 3]),
        ("keys=1k,1000,1.5M,1e3", [1000, 1_500_000]),
        ("rate=100k,0.5,max", [100_000, 0.5, "max"]),
        ("duration=250ms,2,1min,7us", [0.25, 2.0, 60.0, 7e-6]),
        ("chain=true,False", [True, False]),
        ("seed=9223372036854775807", [2**63 - 1]),
        (f"cpus=[{CPUS[0]},{CPUS[0]}],{CPUS[0]}", [str(CPUS[0])]),
        ("pin=glob(*,exclude=none)", ["compact", "spread"]),
        ("allocator=slab+glibc,slab,slab+jemalloc", ["slab", "slab+jemalloc"]),
        ("input.key=p,q", ["p", "q"]),
        ("input.key='p:1,q:2'", ["p:1,q:2"]),
        ("input.key=007,1.10,true,null", ["007", "1.10", "true", "null"]),
        ("input.key=price (€, net),user's id", ["price (€, net)", "user's id"]),
        ("input.key=${oc.env:HOME}", ["${oc.env:HOME}"]),
        ("input.key=[a,b c],[a]", [["a", "b c"], "a"]),
        ("window.lateness=0,0ms,0.25h,36h", ["0s", "15min", "36h"]),
        ("input.from=1k,0.5,2024-01-31 09:30", [1000, 0.5, "2024-01-31 09:30"]),
        ("input.from=1706693400000000001.5", [1706693400000000002]),
        ("input.values=[price]", ["price"]),
        ("input.values='[kg]'", ["[kg]"]),
        ("input.path=[2023] 株価=1.csv", ["[2023] 株価=1.csv"]),
        ("input.decimal=,", [","]),
        (r"input.key='a\\','b'", ["a\\", "b"]),
        ("workload=sum,my dir/k (1).cpp", ["sum", "my dir/k (1).cpp"]),
        ("workload=glob(s*,exclude=[signatures,shell_model])", ["skyline", "spike", "sum"]),
    ],
)
def test_arguments_become_canonical_values(argument, values):
    parsed = values_of(argument)
    assert [(type(value), value) for value in parsed] == [(type(value), value) for value in values]


def test_cpus_are_sorted_and_joined_into_ranges():
    refused = headrace_in_process("sweep", "cpus=[1003,1000-1001,1002,1008]", "--cfg")
    assert "cpus=1000-1003,1008 " in refused.stderr


def test_an_existing_file_is_one_path_whatever_its_commas():
    Path("a,b.csv").touch()
    assert values_of("input.path=a,b.csv") == ["a,b.csv"]


def test_keywords_may_be_nested_and_of_any_numeric_type():
    keywords = {
        "window": {"length": range(10, 12), "slide": np.int64(5)},
        "workers": np.array([1, 2]),
        "duration": timedelta(milliseconds=300),
        "input.path": Path("a,b.csv"),
    }
    sections = resolved(**keywords, input={"values": "price"})
    assert sections["sweep"] == {"window.length": [10, 11], "workers": [1, 2]}
    expected = {"window.slide": 5, "duration": 0.3, "input.path": "a,b.csv"}
    assert expected.items() <= sections["set"].items()


def test_the_defaults_are_the_documented_ones():
    (point,) = points_of()
    expected = {"pattern": "key_farm", "allocator": "slab", "wait": "adaptive", "keys": 2836}
    expected |= {"window.length": 1000, "window.slide": 25, "duration": 1.0, "repeats": 6}
    assert expected.items() <= point.items()


@pytest.mark.parametrize(
    ("arguments", "key", "values"),
    [
        (["pattern=seq,key_farm", "workers=1,2"], "workers", [None, 1, 2]),
        (["pattern=seq,key_farm", "wait=spin,block"], "wait", [None, "spin", "block"]),
        (["pattern=seq", "chain=true,false", "capacity=1,2"], "capacity", [None, 1, 2]),
        (["rate=max,1k", "pacing=sleep,spin"], "pacing", [None, "sleep", "spin"]),
        (["wait=block,spin", "spin.yield=true,false"], "spin.yield", [None, True, False]),
        (["pattern=seq", "allocator=slab,glibc,slab+tbb"], "allocator", ["glibc", "tbb"]),
    ],
)
def test_points_that_differ_only_in_an_ignored_key_run_once(arguments, key, values):
    assert [point.get(key) for point in points_of(*arguments)] == values


def test_a_key_that_is_set_in_vain_draws_a_warning(capsys):
    (point,) = points_of("pattern=seq", "workers=4")
    assert "workers" not in point
    assert "workers is ignored" in capsys.readouterr().err


def test_a_file_is_read_once_unless_a_duration_is_given():
    Path("a.csv").write_text("v\n1\n")
    file = ["input.path=a.csv", "input.values=v"]
    assert "duration" not in points_of(*file)[0]
    assert points_of(*file, "duration=1s")[0]["duration"] == 1


def test_an_override_of_tuples_displaces_an_experiments_duration():
    point = resolved(written("set: {duration: 2s}"), tuples="5k")["set"]
    assert (point.get("duration"), point["tuples"]) == (None, 5000)


def test_variants_cross_with_the_sweep_and_override_what_is_set():
    study = written(
        """
        set: {batch: 8, wait: block}
        sweep: {workers: 'range(1,3)'}
        variants:
          small: {batch: 1, allocator: glibc}
          plain: {}
        """
    )
    trials = headrace.sweep(study, repeats=1, **TINY)
    seen = trials[["workers", "variant", "batch"]].to_numpy().tolist()
    assert seen == [[1, "small", 1], [1, "plain", 8], [2, "small", 1], [2, "plain", 8]]
    assert trials.attrs["axes"] == {"variant": ["small", "plain"], "workers": [1, 2]}
    assert trials.attrs["variant_keys"] == ["batch", "allocator"]


def test_an_experiment_extends_its_neighbour_which_extends_a_shipped_one():
    written("extends: quickstart\nset: {rate: max}", "studies/base.yaml")
    sections = resolved(written("extends: base.yaml\nsweep: {batch: [1, 2]}", "studies/more.yaml"))
    assert sorted(sections["sweep"]) == ["allocator", "batch", "workers"]
    assert sections["plots"] == resolved("quickstart")["plots"]


def test_text_in_an_experiment_stays_text():
    study = written("sweep: {input: {key: [007, no, 1.10, '${oc.env:HOME}', 'null']}}")
    swept = resolved(study, input={"path": "a.csv", "values": "price"})["sweep"]
    assert swept == {"input.key": ["007", "no", "1.10", "${oc.env:HOME}", "null"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no sections"),
        ("sweeps: {workers: [1]}", "Did you mean 'sweep'"),
        ("set: [workers]", "`set` must be a mapping"),
        ("set: {workers: 1\n", "not valid at line 2"),
        ("set: {workers: 1, workers: 2}", "workers is given twice"),
        ("set: {workers: 1}\nsweep: {workers: [1, 2]}", "workers is given twice"),
        ("set: {workers: [1, 2]}", "list where one value is needed"),
        ("sweep: {workers: []}", "sweep of workers is empty"),
        ("sweep: {wrkers: [1]}", "study.yaml: 'wrkers' is not a key"),
        ("variants: {a: slab}", "`variants: a` must be a mapping"),
        ("sweep: {batch: [1, 2]}\nvariants: {a: {batch: 3}}", "set by the experiment's variants"),
        ("plots: [workers]", "must be a mapping"),
        ("extends: study.yaml", "extends itself"),
        ("extends: quikstart", "Did you mean 'quickstart'"),
    ],
)
def test_a_bad_experiment_is_refused_with_the_reason(text, message):
    with pytest.raises(headrace.InputError, match=message):
        resolved(written(text))


def test_composing_leaves_a_callers_hydra_in_place(tmp_path):
    from hydra import compose, initialize_config_dir

    (tmp_path / "theirs.yaml").write_text("answer: 42")
    with initialize_config_dir(str(tmp_path), version_base="1.3"):
        assert points_of()[0]["workload"] == "sum"
        assert compose("theirs").answer == 42
