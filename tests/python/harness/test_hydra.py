"""What a user of Hydra types and writes."""

import random
import shutil
from pathlib import Path

import pytest
import yaml
from harness_support import TINY, TINY_ARGUMENTS

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")
GLOBAL = "# @package _global_\n"


def write(**files):
    for name, text in files.items():
        path = Path(name.replace("__", "/") + ".yaml")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


@pytest.fixture
def cfg(headrace_here):
    def printed(line):
        status, out, errors = headrace_here(*line.split(), "--cfg")
        assert status == 0, errors
        return yaml.safe_load(out)

    return printed


def points(*experiment, columns, **keys):
    """Those of the experiment, which must also be those of the YAML that `cfg` makes of it."""
    frame = headrace.sweep(*experiment, dry_run=True, **keys)
    Path("again.yaml").write_text(headrace.sweep(*experiment, cfg=True, **keys))
    again = headrace.sweep("again.yaml", dry_run=True)
    assert set(map(tuple, again.astype(str).to_numpy())) == set(
        map(tuple, frame.astype(str).to_numpy())
    )
    return frame[columns.split()].to_numpy().tolist()


@pytest.fixture
def conf():
    write(
        conf__study="defaults: [load: light, window: short, _self_]\nset: {keys: 7}",
        conf__load__light=GLOBAL + "batch: 2\nkeys: 3",
        conf__load__heavy=GLOBAL + "batch: 4\nworkers: 2\nkeys: 5",
        conf__window__short="length: 10\nslide: 5",
        conf__window__long="defaults: [short]\nlength: 100",
        conf__experiment__big=GLOBAL + "defaults: [override /load: heavy]\nseed: 9",
        conf__workload__mine=GLOBAL + "defaults: [skyline]\nskyline: {dimensions: 3}",
    )


def test_plus_sets_a_key_and_tilde_gives_it_its_default(cfg):
    write(e="set: {batch: 8, seed: 5, window: {length: 50, slide: 10}, keys: 3}")
    fixed = cfg("sweep e.yaml +workers=2 ++seed=6 ~batch ~window ~keys=3")["set"]
    assert fixed == cfg("sweep ~batch workers=2 seed=6")["set"]
    assert (fixed["workers"], fixed["seed"], fixed["batch"]) == (2, 6, 1024)


@pytest.mark.parametrize(
    "flags", ["--cfg job", "--cfg=job --resolve", "-m -c all", "--multirun -c"]
)
def test_cfg_prints_what_a_run_would_store(headrace_here, flags):
    status, out, _ = headrace_here(
        "sweep", *flags.split(), "batch=1,2", "repeats=1", *TINY_ARGUMENTS
    )
    assert status == 0 and not list(Path().iterdir())
    headrace.sweep(batch=[1, 2], repeats=1, out="run", **TINY)
    assert out == Path("run/experiment.yaml").read_text()


def test_the_folders_config_yaml_is_the_experiment_unless_another_is_named(conf, cfg):
    write(conf__config="defaults: [load: heavy]")
    assert cfg("run -cd conf")["set"]["batch"] == 4
    assert cfg("sweep study -cd conf")["set"]["batch"] == 2
    assert [*cfg("sweep -cd conf workload=glob([mine,ysb])")["variants"]] == ["ysb", "mine"]


def test_run_takes_groups_and_with_m_sweeps(conf, cfg):
    assert cfg("run --config-dir conf load=heavy")["set"]["batch"] == 4
    assert cfg("run -m batch=1,2")["sweep"] == {"batch": [1, 2]}
    assert headrace.run(config_dir="conf", load="heavy", **TINY)["workers"] == 2
    assert list(headrace.run(multirun=True, batch=[1, 2], repeats=1, **TINY)["batch"]) == [1, 2]


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ("", {"batch": 2, "keys": 7, "window.length": 10}),
        (
            "load=heavy window=long",
            {"batch": 4, "keys": 7, "window.length": 100, "window.slide": 5},
        ),
        ("~load window.slide=2", {"batch": 1024, "window.slide": 2}),
        ("+experiment=big", {"batch": 4, "keys": 7, "seed": 9}),
        ("+experiment=big load=light batch=3", {"batch": 3, "workers": 1, "seed": 9}),
        ("load=[heavy,light]", {"batch": 2, "workers": 2}),
        ("workload=mine", {"workload": "skyline", "skyline.dimensions": 3}),
        ("workload=ysb ~window", {"workload": "ysb"}),
    ],
)
def test_options_are_chosen_on_the_command_line(conf, cfg, overrides, expected):
    fixed = cfg(f"sweep --config-dir conf --config-name study {overrides}")["set"]
    assert expected.items() <= fixed.items()
    assert cfg(f"sweep conf/study.yaml {overrides}")["set"] == fixed


def test_random_defaults_lists_compose_as_in_hydra(tmp_path):
    from hydra import compose, initialize_config_dir

    generator, keys = random.Random(1), ["batch", "keys", "seed", "workers"]

    def file(*defaults):
        own = {key: generator.randint(2, 99) for key in generator.sample(keys, 2)}
        return GLOBAL + yaml.safe_dump({"defaults": list(defaults), **own})

    for _ in range(6):
        write(**{f"conf__{group}__{name}": file("_self_") for group in "abc" for name in "xy"})
        write(
            conf__d__x=file("_self_", {"override /a": "y"}), conf__base=file({"c": "x"}, "_self_")
        )
        entries = ["_self_", "base", {"a": "x"}, {"b": None}, {"optional e": "x"}]
        write(conf__study=file(*generator.sample(entries, len(entries))))
        chosen = dict(generator.sample([("a", "x"), ("b", "y"), ("c", "y"), ("+d", "x")], 2))
        with initialize_config_dir(str(tmp_path / "conf"), version_base="1.3"):
            theirs = compose("study", [f"{group}={name}" for group, name in chosen.items()])
        ours = yaml.safe_load(headrace.sweep("study", config_dir="conf", cfg=True, **chosen))
        assert dict(theirs).items() <= ours["set"].items()


def test_a_swept_group_makes_variants(conf, cfg):
    found = points("conf/study.yaml", load=["light", "heavy"], columns="variant batch workers keys")
    assert found == [["light", 2, 1, 7], ["heavy", 4, 2, 7]]
    crossed = cfg("sweep -cd conf load=glob(*) window=long,short batch=1")
    assert crossed["set"]["batch"] == 1 and len(crossed["variants"]) == 4
    assert crossed["variants"]["load=heavy window=long"]["window.length"] == 100
    trials = headrace.sweep(config_dir="conf", load=["light", "heavy"], repeats=1, **TINY)
    assert list(trials["batch"]) == [2, 4] and set(trials["status"]) == {"ok"}


def test_references_follow_swept_keys_variants_and_defaults():
    write(
        e="""
        set:
          capacity: ${batch}
          keys: ${capacity}0
          window: {length: '${duration}', slide: '${.length}'}
          env.NAME: ${wait}-${rate}-\\${rate}
          seed: ${repeats}
        sweep: {batch: [2, 4]}
        variants: {a: {workers: '${batch}'}, b: {}}
        """
    )
    assert points("e.yaml", columns="capacity keys workers") == [
        [2, 20, 2],
        [2, 20, 1],
        [4, 40, 4],
        [4, 40, 1],
    ]
    columns = "window.length window.slide env.NAME seed capacity"
    found = points("e.yaml", rate="1k", capacity=8, columns=columns)
    assert found[0] == ["1s", "1s", "adaptive-1000-${rate}", 6, 8]
    assert yaml.safe_load(headrace.sweep("e.yaml", cfg=True))["set"]["seed"] == 6


def test_a_reference_sees_a_default_that_gives_way_to_other_keys():
    write(e="set: {window.length: 7, keys: '${window.slide}'}")
    ((keys, slide),) = points("e.yaml", columns="keys window.slide")
    assert keys == slide != 25


@pytest.mark.usefixtures("no_pictures")
def test_tune_follows_references_and_groups(conf):
    write(e="set: {capacity: '${batch}', pattern: key_farm, wait: block, allocator: slab}")
    keys = {"window": "short", "keys": 4, "workers": 1, "sources": 1, "duration": "20ms"}
    best = headrace.tune("e.yaml", config_dir="conf", batch=[8, 16], repeats=1, out="t", **keys)
    trials = headrace.load("t/finalists")
    assert len(best) and list(trials["capacity"]) == list(trials["batch"])
    assert set(trials["window.length"]) == {10}


@pytest.mark.usefixtures("no_pictures")
def test_explain_and_profile_take_groups(conf, headrace_here):
    keys = ["-cd", "conf", "window=short", "load=light", "tuples=1000"]
    status, _, errors = headrace_here("explain", *keys, "repeats=1", "--out", "run")
    assert status == 0, errors
    assert headrace.load("run")[["window.length", "batch"]].to_numpy().tolist() == [[10, 2]]
    status, _, errors = headrace_here("explain", "-cd", "conf", "load=light,heavy")
    assert (status, "one setting" in errors) == (2, True)
    with pytest.raises(headrace.InputError, match="Did you mean 'heavy'"):
        headrace.profile("perf", config_dir="conf", load="hevy")


@pytest.mark.parametrize("text", ["${batch}", "${nothing}", "\\${batch}", "${oc.env:HOME}"])
def test_typed_text_stays_text_also_in_the_run_that_stores_it(text, cfg):
    assert cfg(f"sweep env.A={text}")["set"]["env.A"] == text
    write(e="set: {env.B: '${env.A}'}\nsweep: {env.A: [x, y]}")
    found = points("e.yaml", env={"A": [text, "y"]}, columns="env.A env.B")
    assert found == [[text, text], ["y", "y"]]

    # The first release stored such text as it was, with nothing to mark it.
    run = shutil.copytree(Path(__file__).with_name("format1"), Path("run"))
    stored = yaml.safe_load((run / "experiment.yaml").read_text())
    stored["set"]["env.A"] = text
    Path("sent.yaml").write_text(yaml.safe_dump(stored, sort_keys=False))
    (run / "experiment.yaml").write_text("# Edited.\n" + Path("sent.yaml").read_text())
    for file in ("sent.yaml", "run/experiment.yaml"):
        assert points(file, columns="env.A")[0] == [text]


def test_no_resolver_reads_the_environment():
    write(e="set: {env.A: '${oc.env:HOME}'}")
    assert points("e.yaml", columns="env.A") == [["${oc.env:HOME}"]]


@pytest.mark.parametrize(
    ("text", "arguments", "facts"),
    [
        ("set: {batch: '${keys}', keys: '${batch}'}", "", ["batch -> keys -> batch"]),
        ("set: {batch: '${wokers}'}", "", ["batch", "Did you mean 'workers'"]),
        ("set: {windw.length: 5}", "", ["e.yaml", "Did you mean 'window.length'"]),
        ("variants: {a: {windw.length: 5}}", "", ["e.yaml", "windw.length"]),
        ("set: {batch: '${tuples}'}", "", ["tuples", "no value"]),
        ("set: {batch: '${wait}'}", "", ["batch=adaptive"]),
        ("set: {batch: ${keys}}", "", ["line 1", "quotes"]),
        ("set: {repeats: '${batch}'}", "batch=1,2", ["repeats cannot vary"]),
        ("set: {batch: 2}", "~batch=3", ["Write ~batch"]),
        ("set: {batch: 2}", "batch=3 +batch=4", ["given twice"]),
        ("batch: 2\nset: {batch: 3}", "", ["given twice"]),
        ("defaults: [load: hevy]", "-cd conf", ["e.yaml", "Did you mean 'heavy'"]),
        ("defaults: [load: heavy]", "", ["load/heavy.yaml", "--config-dir"]),
        ("defaults: [override load: heavy]", "-cd conf", ["load", "override"]),
        ("defaults: [[load]]", "", ["GROUP: OPTION"]),
        ("defaults: [e]", "", ["extends itself"]),
        ("seed: 1", "-cd conf load=glob(x*)", ["load is empty"]),
        ("seed: 1", "-cd conf load=light,many", ["differ in the sweep of batch"]),
        ("seed: 1", "-cd absent", ["absent is not a folder"]),
        ("seed: 1", "--cfg hydra", ["--cfg job"]),
    ],
)
def test_a_mistake_is_named(conf, headrace_here, text, arguments, facts):
    write(e=text, conf__load__many="sweep: {batch: [1, 2]}")
    status, out, errors = headrace_here("sweep", "e.yaml", *arguments.split())
    assert (status, out) == (2, "")
    assert all(fact in errors for fact in facts), errors
