"""Every example of the manual runs, at a small size, and every link leads somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest
import small_headrace
from captures import ETHERNET, pcap
from harness_support import REPOSITORY

import headrace

PATTERNS = ["README.md", "docs/**/*.md", "bench/*.md", "experiments/*/*.md", "native/*/*.md"]
PATTERNS += ["results/reference/*.md"]
PAGES = sorted(
    str(page.relative_to(REPOSITORY)) for each in PATTERNS for page in REPOSITORY.glob(each)
)
BLOCK = re.compile(r"^```([\w{}-]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# .ci/run and .ci/installed build and install for real. Here make only has to know the target.
PRELUDE = f"""
set -euo pipefail
small() {{ {shlex.join([sys.executable, small_headrace.__file__])} "$@"; }}
# On so few and short trials a gate cannot tell, and a single stall makes a rate be missed.
gate() {{
  local status=0
  small "$@" >gate.log 2>&1 || status=$?
  cat gate.log
  [[ $status == [03] ]] || {{ [[ $status == 1 ]] && grep -q "the rate was held in" gate.log; }}
}}
headrace() {{ if [[ $* =~ --require|--fail-beyond ]]; then gate "$@"; else small "$@"; fi; }}
make() {{ command make --dry-run -C {shlex.quote(str(REPOSITORY))} "$@" >/dev/null; }}
"""
BUILT_BY_CI = ("cmake ", "pip install ", "python3 -m venv ")
WHOLE_FILES = {
    "native/example/average_price.cpp": "docs/cpp.md",
    "experiments/kernels/top_mean.cpp": "docs/kernels.md",
}


def blocks_of(page):
    return BLOCK.findall((REPOSITORY / page).read_text())


def write_the_readers_files():
    rows = (
        f"2024-01-31T09:{row // 60:02}:{row % 60:02},{'AB'[row % 2]},{row}.5\n"
        for row in range(600)
    )
    Path("trades.csv").write_text("timestamp,symbol,price\n" + "".join(rows))
    Path("big.txt").write_text("".join(f"{row * 7919 % 20_011}\n" for row in range(20_000)))
    Path("office.pcap").write_bytes(pcap([ETHERNET] * 100))
    shutil.copy(REPOSITORY / "experiments/kernels/top_mean.cpp", ".")
    shutil.copytree(REPOSITORY / "results/reference", "results/reference")


def run_shell(code):
    lines = [line for line in code.splitlines() if not line.startswith(BUILT_BY_CI)]
    done = subprocess.run(
        ["bash", "-c", PRELUDE + "\n".join(lines)], capture_output=True, text=True
    )
    assert done.returncode == 0, code + done.stdout + done.stderr


def run_cpp(code):
    if any(code == (REPOSITORY / name).read_text() for name in WHOLE_FILES):
        return  # .ci/installed runs both.
    if named := re.match(r"// (\w+\.cpp)\n", code):  # A part, which the next commands measure.
        Path(named[1]).write_text(code)
        return
    include = Path(str(files("headrace") / "include/headrace/headrace.hpp")).parents[1]
    library = files("headrace") / "lib/libheadrace.a"
    Path("example.cpp").write_text(code)
    compiler = os.environ.get("CXX", "c++")
    subprocess.run([compiler, "-std=c++20", f"-I{include}", "example.cpp", library], check=True)
    subprocess.run(["./a.out"], check=True)


def check_experiment(code):
    """A block holds one or more files, each after its name. The last is the experiment."""
    files = re.findall(r"^# ([\w/]+\.yaml)\n(.*?)(?=^# [\w/]+\.yaml$|\Z)", code, re.M | re.S)
    for name, text in files:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    assert len(headrace.figures(files[-1][0], dry_run=True)) == 1


def cases():
    for page in PAGES:
        for on_slurm, marker in ((False, pytest.mark.manual), (True, pytest.mark.slurm)):
            blocks = [each for each in blocks_of(page) if ("slurm." in each[1]) == on_slurm]
            if blocks:
                yield pytest.param(blocks, marks=marker, id=page + " on Slurm" * on_slurm)


@pytest.mark.parametrize("blocks", list(cases()))
def test_the_examples_run_in_their_order(blocks, in_tmp_path, monkeypatch):
    write_the_readers_files()
    small_headrace.shrink_calls(monkeypatch)
    names = {}
    runners = {"sh": run_shell, "cpp": run_cpp, "yaml": check_experiment, "text": len}
    runners |= {"latex": Path("paper.tex").write_text, "{eval-rst}": len}
    runners["python"] = lambda code: exec(code, names)
    for language, code in blocks:
        runners[language](code)


def test_the_python_reference_has_every_public_name():
    page = (REPOSITORY / "docs/python.md").read_text()
    assert sorted(re.findall(r":: headrace\.(\w+)", page)) == sorted(headrace.__all__)


@pytest.mark.parametrize(("name", "page"), WHOLE_FILES.items())
def test_the_manual_shows_the_file_that_ci_builds(name, page):
    assert ("cpp", (REPOSITORY / name).read_text()) in blocks_of(page)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page",
    [*PAGES, *sorted(REPOSITORY.glob("notebooks/*.ipynb"))],
    ids=lambda page: Path(page).name,
)
def test_links_lead_somewhere(page):
    page = REPOSITORY / page
    for path, anchor in re.findall(r"\]\(([^)#\s:]*)#?([\w-]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"
