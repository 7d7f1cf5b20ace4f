"""Stored runs and folders of figures whose results a test chooses, and a reader of pages."""

import html
import json
import re
from pathlib import Path

import pandas as pd
from listed import METRICS

import headrace

MARKUP = '</script><img src=x onerror="window.ran=1">{{7*7}}\'&amp;'
MACHINE = {"cpu": "Imaginary 9000", "usable_cores": 2, "memory_bytes": 2**34, "turbo": None}
BUILD = {"version": "0.1.0", "commit": "abc1234", "engine_sha256": "e" * 64}
CREATED = "2026-01-02T03:04:05.678+00:00"
# It is refused at once, which spares a test that is not about plots their cost.
NO_PLOTS = [{"kind": "none"}]
HOLDS, FAILS = "holds", "does not hold"
UNCLEAR, UNTESTABLE = "no clear difference", "not testable here"
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="720pt" height="200pt">{}</svg>'


def store_document(path, **fields):
    document = {"format": 1, "created": CREATED, "machine": MACHINE, "build": BUILD} | fields
    path.write_text(json.dumps(document))


def _store_trial(folder, index, keys, columns, details):
    trial = {"format": 1, "started": CREATED, "engine_sha256": BUILD["engine_sha256"]}
    trial |= {"keys": keys, "columns": columns, "details": details}
    (folder / f"trials/{index:05}-{columns['repeat']:03}-0.json").write_text(json.dumps(trial))


def store_trials(folder, trials, plots=()):
    """Store a frame as the run that `headrace.load` would give it for."""
    points = {}
    for row in trials.to_dict("records"):
        row = {name: value for name, value in row.items() if pd.isna(value) is not True}
        keys = {name: row[name] for name in row if name not in (*METRICS, "trial_file")}
        points.setdefault(json.dumps(keys), []).append(row)
    (folder / "trials").mkdir(parents=True)
    for index, (keys, rows) in enumerate(points.items()):
        for row in rows:
            columns = {name: row[name] for name in row if name in METRICS}
            file = row.get("trial_file")
            details = json.loads(Path(file).read_text())["details"] if file else {}
            _store_trial(folder, index, json.loads(keys), columns, details)
    store_document(
        folder / "manifest.json",
        inputs={},
        experiment={"plots": plots},
        axes={name: list(values) for name, values in trials.attrs.get("axes", {}).items()},
        variant_keys=trials.attrs.get("variant_keys", []),
        points=[json.loads(keys) | {"repeats": len(rows)} for keys, rows in points.items()],
    )
    return folder


def store_run(folder, points, repeats=6, noise=0.01, plots=NO_PLOTS, **experiment):
    """`points` pair keys with results. A repeat's numbers are within `noise` of those."""
    resolved = [
        {"workload": "sum", "rate": "max", "repeats": repeats, "seed": 1} | keys
        for keys, _ in points
    ]
    names = dict.fromkeys(name for keys, _ in points for name in keys)
    values = {name: list(dict.fromkeys(p[name] for p in resolved if name in p)) for name in names}
    axes = {name: each for name, each in values.items() if len(each) > 1}
    (folder / "trials").mkdir(parents=True)
    document = {"set": {"workload": "sum"}, "plots": plots} | experiment
    grid = {"axes": axes, "variant_keys": [], "points": resolved}
    store_document(folder / "manifest.json", inputs={}, experiment=document, **grid)
    for index, (keys, (_, results)) in enumerate(zip(resolved, points, strict=True)):
        for repeat in range(repeats):
            step = (2 * repeat / (repeats - 1) - 1) if repeats > 1 else 0
            factor = 1 + noise * step * (-1) ** index  # Noise that all shared would cancel.
            columns = {"repeat": repeat, "status": "ok"} | {
                name: value * factor if isinstance(value, float) else value
                for name, value in results.items()
            }
            _store_trial(folder, index, keys, columns, {})
    return folder


def speeds(**by_variant):
    return [({"variant": name}, {"throughput_per_s": each}) for name, each in by_variant.items()]


def failing(error, **keys):
    return keys, {"status": "failed", "error": error}


def record(source, *verdicts, keys=(), description="", cores=2, **fields):
    request = {"source": source, "keys": keys, "scale": "quick", "with_jvm": False, "cores": cores}
    return {"request": request, "description": description, "verdicts": verdicts} | fields


def claim(name, text, paper, verdict, **fields):
    return {"claim": name, "text": text, "paper": paper, "verdict": verdict} | fields


def finding(subject, expected, verdict, **fields):
    return {"subject": subject, "expected": expected, "verdict": verdict} | fields


def store_figures(folder, figures):
    folder.mkdir(exist_ok=True)
    store_document(folder / "figures.json", figures=figures)
    return folder


def page_of(folder):
    return headrace.report(folder).read_text()


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def section(page, name):
    return re.search(rf'<section id="{name}">(.*?)</section>', page, re.DOTALL)[1]


def cards(page):
    return list(map(words, re.findall(r'<article class="card">(.*?)</article>', page, re.DOTALL)))


def commands(page):
    return list(map(html.unescape, re.findall(r'<pre class="command">(.*?)</pre>', page)))
