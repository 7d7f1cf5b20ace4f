"""Runs and compiled kernels that meet another processor."""

import json
import shutil
from pathlib import Path

import pytest
from fake_machine import write
from harness_support import TINY

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.fixture
def become(tmp_path, monkeypatch):
    (tmp_path / "sys").mkdir()
    monkeypatch.setenv("HEADRACE_SYSFS", str(tmp_path / "sys"))
    return lambda part, features="fp asimd": write(
        tmp_path / "proc/cpuinfo",
        f"Features\t: {features}\nCPU implementer\t: 0x41\nCPU part\t: {part}",
    )


def test_a_run_from_before_arm_was_identified_resumes_on_one_machine(become, capsys):
    become("0xd0c")
    run = Path(shutil.copytree(Path(__file__).with_name("format1"), "run"))
    headrace.sweep(**TINY, repeats=1, out="today")
    now = json.loads(Path("today/manifest.json").read_text())["machine"]
    manifest = json.loads((run / "manifest.json").read_text())
    manifest["machine"] = {name: now[name] for name in manifest["machine"]} | {"cpu": None}
    (run / "manifest.json").write_text(json.dumps(manifest))
    (run / "trials" / "00000-000-0.json").unlink()
    trials = headrace.resume(run)
    assert len(trials) == 4 and trials["machine"].nunique(dropna=False) == 1
    assert "machine" not in capsys.readouterr().err


def test_a_run_that_moves_between_arm_designs_names_both(become):
    become("0xd0c")
    headrace.sweep(repeats=2, out="run", **TINY)
    Path("run/trials/00000-001-0.json").unlink()
    become("0xd40")
    labels = headrace.resume("run").sort_values("repeat")["machine"]
    assert [label.partition(",")[0] for label in labels] == ["Neoverse-N1", "Neoverse-V1"]


def test_a_kernel_is_compiled_for_each_design_and_set_of_features(become, tmp_path, capsys):
    Path("k.cpp").write_text(f"// {tmp_path}\nint no_kernel_here;\n")

    def compiles(*cpu):
        become(*cpu)
        with pytest.raises(headrace.InputError, match="make_kernel"):
            headrace.run(workload="k.cpp", **TINY)
        return "Compiling" in capsys.readouterr().err

    cpus = [("0xd0c",), ("0xd0c",), ("0xd40",), ("0xd40", "fp asimd sve")]
    assert [compiles(*cpu) for cpu in cpus] == [True, False, True, True]
