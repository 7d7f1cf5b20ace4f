"""Users' own window functions as workloads."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness_support import REPOSITORY, TINY, compile_library, headrace_in_process

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

EXAMPLE = REPOSITORY / "experiments" / "kernels" / "top_mean.cpp"
# Compiling takes seconds, so one file has every form and every fault.
FORMS = """
#include <csignal>
#include <headrace/kernel.hpp>
#include <stdexcept>

struct Trade { double price, size; };
struct Totals { double value = 0, size = 0; };

headrace::Kernel make_kernel(const headrace::Params& params) {
  const std::string form = params.get("form", "whole");
  if (form == "crash_at_start") std::raise(SIGSEGV);
  if (form == "throw_at_start") throw std::invalid_argument("no model");
  const auto add = [](Totals& totals, const Trade& trade) {
    totals.value += trade.price * trade.size;
    totals.size += trade.size;
  };
  const auto price = [](const Totals& totals) { return totals.value / totals.size; };
  if (form == "incremental") return headrace::incremental(add, price);
  if (form == "two_stage" || form == "forgets_parts") {
    const auto merge = [forgets = form != "two_stage"](Totals& all, const Totals& part) {
      all = {part.value + (forgets ? 0 : all.value), part.size + (forgets ? 0 : all.size)};
    };
    return headrace::two_stage(add, merge, price);
  }
  const int scale = params.get("scale", 1);
  return headrace::whole([=, calls = 0](std::span<const double> window) mutable {
    if (form == "crash") std::raise(SIGSEGV);
    if (form == "throw") throw std::runtime_error("no solution");
    return scale * (window.back() - window.front()) + (form == "remembers" ? calls++ : 0);
  });
}
"""
# These two compile in a moment, as they make no operator.
HEAD = "#include <headrace/builder/kernel_params.hpp>\n"
REFUSING = (
    HEAD + '#include <stdexcept>\n#include "own header.hpp"\nextern "C" int linked();\n'
    'extern "C" [[gnu::visibility("default")]] void headrace_make_kernel() {\n'
    "  throw std::runtime_error(std::to_string(kOwn + FLAG + linked()));\n}\n"
)


@pytest.fixture(scope="module")
def shared_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    (folder / "my kernel, $1.cpp").write_text(FORMS)
    return folder


@pytest.fixture
def forms(shared_folder, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(shared_folder))

    def keys(form="whole", **params):
        params = {"form": form, **params}
        path = shared_folder / "my kernel, $1.cpp"
        return {"workload": path, "kernel": {"flags": "-O0", "params": params}}

    return keys


def test_every_form_is_verified_under_every_pattern_that_it_can_run(forms):
    patterns = list(headrace.list("patterns")["name"])
    keys = forms(["whole", "incremental", "two_stage"])
    trials = headrace.sweep(**keys, **TINY, pattern=patterns, workers=2, repeats=1)
    takes_any = trials["pattern"].isin(["seq", "key_farm", "win_farm", "late_merge"])
    can_run = (trials["kernel.params.form"] == "two_stage") | takes_any
    assert len(trials) == 3 * len(patterns)
    assert list(trials["status"]) == list(np.where(can_run, "ok", "unsupported"))
    assert trials["verified"].equals(can_run)
    assert trials.loc[can_run, "kernel_compiler"].str.contains(r"\d").all()

    axes = {"allocator": ["glibc", "slab", "pool", "streamflow"], "wait": ["spin", "block"]}
    trials = headrace.sweep(**forms(), **TINY, **axes, batch=1, chain=False, repeats=1)
    assert trials["verified"].all()
    assert (trials["allocations"] > TINY["tuples"]).all()


def test_every_form_is_verified_over_sessions(forms):
    keys = forms(["whole", "incremental", "two_stage"]) | {"keys": 5, "tuples": 3000}
    trials = headrace.sweep(**keys, window={"gap": "8us"}, sources=2, workers=2, repeats=1)
    assert trials["verified"].all(), list(trials["error"])
    assert (trials["results_out"] > 100).all()


def test_only_a_form_that_splits_is_merged_late_over_time_windows(forms):
    keys = forms(["whole", "incremental", "two_stage"]) | {"keys": 3, "tuples": 3000, "repeats": 1}
    trials = headrace.sweep(**keys, window={"length": "50us"}, pattern="late_merge", workers=7)
    assert list(trials["status"]) == ["unsupported", "unsupported", "ok"], list(trials["error"])


@pytest.mark.parametrize(
    "spread", [{"pattern": "pane_farm"}, {"pattern": "late_merge", "workers": 2}]
)
def test_a_file_with_keys_and_times_gives_the_windows_of_the_python_function(spread, forms):
    rng = np.random.default_rng(5)
    columns = {"id": rng.integers(3, size=400), "at": np.sort(rng.integers(900, size=400))}
    frame = pd.DataFrame(columns | {"price": rng.random(400), "size": rng.random(400)})
    frame.to_parquet("trades.parquet")
    source = {"path": "trades.parquet", "key": "id", "time": "at", "time_unit": "s"}
    trial = headrace.run(
        **forms("two_stage"),
        input=source | {"values": ["price", "size"]},
        window={"length": "60s", "slide": "20s"},
        **spread,
        output={"path": "out.csv"},
    )
    assert trial["verified"]

    def vwap(price, size):
        return price @ size / size.sum()

    expected = headrace.windows(
        frame, 60, 20, key="id", time="at", value=["price", "size"], aggregate=vwap
    )
    np.testing.assert_allclose(pd.read_csv("out.csv")["value"], expected["vwap"])
    with pytest.raises(headrace.InputError, match=r"names 1 column, but a tuple of .* 2 numbers"):
        headrace.run(**forms("two_stage"), input=source | {"values": "price"})


def test_parameters_are_swept_and_a_wrong_one_is_refused(forms):
    Path("in.csv").write_text("v\n1\n4\n")
    keys = {"input": {"path": "in.csv", "values": "v"}, "window": {"length": 2}}
    headrace.run(**forms(scale="2k"), **keys, output={"path": "out.csv"})
    assert list(pd.read_csv("out.csv")["value"]) == [6000]

    trials = headrace.sweep(**forms(scale=[1, 2]), **TINY, repeats=1, out="run")
    assert list(headrace.summarize(trials)["kernel.params.scale"]) == [1, 2]
    assert len(headrace.sweep("run/experiment.yaml", dry_run=True)) == 2
    for params, message in [
        ({"scael": 2}, "never asks for it. Did you mean 'scale'"),
        ({"scale": 1.5}, "kernel.params.scale=1.5 is not a whole number"),
        ({"scale": "9000M"}, "does not fit the type"),
        ({"a-b": 1}, "needs a name of letters"),
    ]:
        with pytest.raises(headrace.InputError, match=message):
            headrace.run(**forms(**params), **TINY)


def test_a_parameter_may_stand_under_the_stem_of_the_file(forms):
    Path("in.csv").write_text("v\n1\n4\n")
    keys = {"input": {"path": "in.csv", "values": "v"}, "window": {"length": 2}}
    keys[forms()["workload"].stem] = {"scale": 2}
    headrace.run(**forms(), **keys, output={"path": "out.csv"})
    assert list(pd.read_csv("out.csv")["value"]) == [6]
    with pytest.raises(headrace.InputError, match="are one key"):
        headrace.run(**forms(scale=3), **keys)


def test_a_crash_an_exception_or_a_wrong_result_fails_only_its_own_trial(forms):
    errors = {
        "crash": "signal 11",
        "crash_at_start": "signal 11",
        "throw": "no solution",
        "throw_at_start": "no model",
        "remembers": "when run on that window alone",
    }
    trials = headrace.sweep(**forms(["whole", *errors]), **TINY, repeats=1)
    trials = trials.set_index("kernel.params.form")
    assert trials["status"]["whole"] == "ok"
    for form, error in errors.items():
        assert trials["status"][form] == "failed"
        assert error in trials["error"][form]
        assert np.isnan(trials["throughput_per_s"][form])

    keys = forms("forgets_parts") | TINY
    trials = headrace.sweep(**keys, pattern=["seq", "pane_farm"], repeats=1)
    assert list(trials["status"]) == ["ok", "failed"]


def test_it_is_compiled_again_only_if_a_header_a_flag_or_a_library_changes(capsys):
    def archive(number):
        Path("linked.cpp").write_text(f'extern "C" int linked() {{ return {number}; }}')
        subprocess.run(["c++", "-fPIC", "-c", "linked.cpp"], check=True)
        subprocess.run(["ar", "rcs", "libown.a", "linked.o"], check=True)

    def outcome(flag=10, libs="-L. -lown"):
        kernel = {"flags": f"-DFLAG={flag}", "libs": libs}
        error = headrace.run(workload="code/k.cpp", kernel=kernel, **TINY)["error"]
        return int(error.split()[-1]), "Compiling" in capsys.readouterr().err

    Path("code").mkdir()
    Path("code/k.cpp").write_text(REFUSING)
    header = Path("code/own header.hpp")
    header.write_text("constexpr int kOwn = 1;")
    archive(100)
    assert outcome() == (111, True)
    assert outcome() == (111, False)
    assert outcome(flag=20) == (121, True)
    header.write_text("constexpr int kOwn = 2;")
    assert outcome() == (112, True)
    archive(200)
    assert outcome() == (212, True)
    libs = compile_library("code/libshared.so", "linked.cpp")
    assert outcome(libs=libs) == (212, True)

    keys = ["workload=code/k.cpp", "kernel.flags=-DFLAG=10", f"kernel.libs={libs}", "repeats=1"]
    assert headrace_in_process("sweep", *keys, "--out", "run").returncode == 1
    assert Path("run/kernel/code/k.cpp").read_text() == REFUSING
    assert Path("run/kernel", header).read_text() == header.read_text()
    assert str(Path.cwd()) not in json.dumps(json.loads(Path("run/manifest.json").read_text()))
    header.write_text("constexpr int kOwn = 3;")
    with pytest.raises(headrace.InputError, match=r"own header\.hpp has changed"):
        headrace.resume("run")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("int broken = undeclared;", r"(?s)does not compile:.*k\.cpp:1.*undeclared"),
        ("int missing(); int used = missing();", r"(?s)does not compile:.*missing\(\)"),
        ("int other;", "must include <headrace/kernel.hpp>, and define"),
        (None, "there is no such file"),
    ],
)
def test_a_file_that_is_no_kernel_is_bad_input(source, message):
    if source:
        Path("k.cpp").write_text(source)
    with pytest.raises(headrace.InputError, match=message):
        headrace.sweep(workload="k.cpp", out="run")
    assert not Path("run").exists()


def test_without_a_compiler_its_points_are_unavailable(monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    trials = headrace.sweep(workload=["sum", EXAMPLE], **TINY, repeats=1)
    assert list(trials["status"]) == ["ok", "unavailable"]
    assert "g++" in trials["error"][1]
