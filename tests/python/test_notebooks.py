"""The notebooks run, and sweeps and results behave in a real Jupyter kernel."""

import json
import re
from contextlib import contextmanager
from html import escape, unescape
from pathlib import Path

import pytest
from harness_support import (
    REPOSITORY,
    TINY,
    faulty_malloc,
    hanging_processes,
    is_alive,
    trial_files,
)

import headrace

FOLDER = REPOSITORY / "notebooks"
# notebook: its pictures, and a line that its cells compute
EXPECTED = {
    "first_sweep": (3, r"12 rows; \d+ of \d+ columns"),
    "patterns": (2, r"keys=100: \w+ is fastest"),
    "allocators": (2, r"With allocator=slab, the best ownership is \w+"),
    "power": (2, r"Power is (an ESTIMATE|measured)"),
    "flights": (2, r"LGA: [\d.]+ minutes, by both"),
    # A verdict or, on a busy machine, an observation.
    "paper_figure": (2, r"(?s)my_ring\.2.*(holds?|clear difference|as claimed|unclear)</td>"),
}

pytestmark = pytest.mark.usefixtures("in_tmp_path")
every_notebook = pytest.mark.parametrize("name", sorted(p.stem for p in FOLDER.glob("*.ipynb")))


class Kernel:
    """Runs cells, and keeps their outputs as a front end does."""

    def __init__(self, manager, client):
        self.interrupt = manager.interrupt_kernel
        self.start = client.execute
        self._client = client

    def run(self, source):
        outputs = self.finish(self.start(source))
        assert not [output for output in outputs if "traceback" in output], source
        return outputs

    def finish(self, request):
        outputs = []
        while True:
            message = self._client.get_iopub_msg(timeout=600)
            kind, content = message["msg_type"], message["content"]
            if message["parent_header"].get("msg_id") != request:
                continue
            if content.get("execution_state") == "idle":
                return outputs
            if kind == "update_display_data":
                (shown,) = [old for old in outputs if old.get("transient") == content["transient"]]
                shown.update(content)
            elif kind in ("stream", "display_data", "execute_result", "error"):
                outputs.append(content)


@contextmanager
def started_kernel():
    from jupyter_client.manager import KernelManager

    manager = KernelManager(kernel_name="python3")
    manager.start_kernel()
    client = manager.client()
    try:
        client.start_channels()
        client.wait_for_ready(timeout=120)
        yield Kernel(manager, client)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.fixture
def kernel(in_tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path_factory.mktemp("ipython")))
    with started_kernel() as started:
        yield started


def stored(name):
    return json.loads((FOLDER / f"{name}.ipynb").read_text())


def code_cells(name):
    return [cell for cell in stored(name)["cells"] if cell["cell_type"] == "code"]


def has_parameters(cell):
    return cell["metadata"] == {"tags": ["parameters"]}


def run_notebook(kernel, name):
    outputs = []
    for cell in code_cells(name):
        outputs += kernel.run("".join(cell["source"]))
        if has_parameters(cell):
            repeats = 2 if name == "paper_figure" else 1  # A verdict takes two trials.
            kernel.run(f"REPEATS, DURATION = {repeats}, '20ms'")
    return outputs


def of_type(outputs, mime_type):
    return [output["data"][mime_type] for output in outputs if mime_type in output.get("data", {})]


def printed(outputs):
    return "".join(output.get("text", "") for output in outputs)


def all_trial_files():
    return {run: trial_files(run) for run in (path.parent for path in Path().glob("**/trials"))}


@every_notebook
def test_a_notebook_is_stored_without_outputs_or_facts_of_a_machine(name):
    notebook = stored(name)
    assert notebook["metadata"] == {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python"},
    }
    assert all(cell["outputs"] == [] for cell in code_cells(name))
    assert all(cell["execution_count"] is None for cell in code_cells(name))
    assert [cell for cell in notebook["cells"] if cell["metadata"]] == code_cells(name)[:1]
    assert has_parameters(code_cells(name)[0])


@every_notebook
def test_a_notebook_uses_nothing_private(name):
    text = "".join(line for cell in stored(name)["cells"] for line in cell["source"])
    assert set(re.findall(r"\bheadrace\.(\w+)", text)) <= set(headrace.__all__)


@pytest.mark.slow  # `make docs` runs them too.
@every_notebook
def test_a_notebook_runs_real_trials_and_draws(kernel, name):
    outputs = run_notebook(kernel, name)

    pictures, line = EXPECTED[name]
    assert len(of_type(outputs, "image/png")) == pictures
    assert not re.search(r"\w+Warning", printed(outputs))
    assert re.search(line, printed(outputs) + "".join(of_type(outputs, "text/html")))
    statuses = {status for run in all_trial_files() for status in headrace.load(run)["status"]}
    assert statuses - {"unavailable"} == {"ok"}


@pytest.mark.slow
@every_notebook
def test_a_notebook_runs_again_without_new_trials(kernel, name):
    run_notebook(kernel, name)
    finished = all_trial_files()
    outputs = run_notebook(kernel, name)
    assert len(of_type(outputs, "image/png")) == EXPECTED[name][0]
    assert all_trial_files() == finished


@pytest.mark.notebook
def test_an_interrupted_sweep_keeps_its_trials_and_goes_on_and_its_results_are_legible(kernel):
    allocator = faulty_malloc(Path("<b>$hang$.so").absolute(), "kHang", only_trial=2)
    keys = TINY | {"allocator": allocator, "repeats": 3, "timeout": "10min", "out": "run"}
    cell = f"import headrace\ntrials = headrace.sweep(**{keys})"

    request = kernel.start(cell, stop_on_error=False)
    hanging = hanging_processes()
    kernel.interrupt()
    outputs = kernel.finish(request)
    assert not any(map(is_alive, hanging))
    (bar,) = of_type(outputs, "text/html")
    assert '<progress value="1" max="3"></progress> 1/3 trials, interrupted' in bar
    assert "Finished trials are kept. Continue with: headrace.resume('run')" in printed(outputs)
    assert [out["traceback"] for out in outputs if "ename" in out] == [["KeyboardInterrupt"]]
    finished = trial_files("run")
    assert len(finished) == 1

    (bar,) = of_type(kernel.run(cell), "text/html")
    assert '<progress value="2" max="2"></progress> 2/2 trials, took' in bar
    assert list(headrace.load("run")["status"]) == ["ok"] * 3
    assert finished.items() <= trial_files("run").items()

    # The same kernel shows the results, since starting one takes seconds.
    def html(source):
        (page,) = of_type(kernel.run(source), "text/html")
        return page

    markup = "<img src=x>"
    kernel.run(f"trials['label'] = ['a', 'b', {markup!r}]")
    for source in ("trials", "trials.tail(1)", "headrace.summarize(trials)", "trials.iloc[2]"):
        page = html(source)
        assert all(part in page for part in ("throughput_per_s", "energy_source", escape(markup)))
        assert "<img" not in page
        assert "packets_http" not in page
    page = html("headrace.show(trials)")
    assert escape(markup) in page
    assert not re.search("<img|<b>", page)
    assert printed(kernel.run("headrace.show(trials, format='csv')")).startswith("workload,")

    longest = max(headrace.list("patterns")["description"], key=len)
    assert longest in unescape(html("headrace.list('patterns')"))

    page = html(f"headrace.profile('strace', pattern='seq', **{TINY})")
    assert "<h4>summary</h4>" in page
    assert not of_type(kernel.run("{'summary': trials}"), "text/html")

    kernel.run("import pandas as pd\nother = pd.DataFrame([range(50)])")
    kernel.run("from IPython.display import HTML")
    assert html("other") == html("HTML(other._repr_html_())")
    assert "packets_http" in html("pd.set_option('display.max_columns', None)\ntrials")
