"""The plots that an experiment's file asks for, of trials that a test chooses."""

import json
import tempfile
from pathlib import Path

from harness_support import headrace_in_process
from report.folders import record, store_figures, store_trials

import headrace


def check_plot(entry):
    """Raise what a sweep would before its first trial."""
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as study:
        print(json.dumps({"plots": [entry]}), file=study, flush=True)
        headrace.sweep(study.name, cfg=True)


def plot_command(trials, folder, *flags, plots=()):
    return headrace_in_process("plot", store_trials(folder, trials, plots), *flags)


def draw_figure(trials, folder, *plots):
    """Write figure.csv, figure.tex and the pictures into `folder`, and return any error."""
    store_trials(folder / "figure", trials)
    source = Path(folder, "figure.yaml")
    source.write_text(json.dumps({"plots": plots}))
    store_figures(folder, {"figure": record(str(source))})
    (error,) = headrace.figures(out=folder, redraw=True)["error"]
    return error
