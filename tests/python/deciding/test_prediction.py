"""Predictions for other cores: the model on known costs, and what real trials give it."""

import json
from pathlib import Path

import pandas as pd
import pytest
from harness_support import CPUS, TINY, TINY_ARGUMENTS, headrace_in_process, points_of, undrawn
from internals import prediction_of

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

PREDICTED = "predicted_throughput_per_s"
COLUMNS = [PREDICTED, "predicted_bottleneck", "predicted_cores_needed", "prediction_error"]
ONE_CPU = {"cpus": CPUS[0]}
# On two CPUs a message costs 100 ns more to send, and 50 ns and 1 ns a byte more to receive.
CALIBRATION = {
    "cpus": [1, 2, 1, 2],
    "bytes": [10, 10, 1000, 1000],
    "sent_ns": [5, 105, 70, 170],
    "received_ns": [5, 65, 70, 1120],
}
TRAFFIC = ["made_messages", "sent_messages", "sent_bytes", "received_messages", "received_bytes"]


def modelled(work_ns, cores, *, here=1, lock_ns=0, keys=(), results=10**6, names=(), **loads):
    """Of a million tuples. `loads` has amounts for each of them, and for each thread."""
    (point,) = points_of(f"predict.cores={cores}", *keys)
    count, excess = len(work_ns), loads.pop("excess", [1] * len(work_ns))
    work = {name: [10**6 * each for each in loads.get(name, [0] * count)] for name in TRAFFIC}
    details = {
        "threads": [{"name": name} for name in names or map("thread{}".format, range(count))],
        "work": work | {"work_s": [each / 1000 for each in work_ns], "excess": excess},
        "lock": {"work_s": [lock_ns / 1000]},
        "crossing": CALIBRATION,
    }
    columns = {"tuples_in": 10**6, "results_out": results, "throughput_per_s": 10**7}
    columns |= {"threads": count, "cores": here, "oversubscribed": count > here}
    return prediction_of(point, columns, details)


def stored(**keys):
    """The row and the details of one trial."""
    headrace.sweep(undrawn(), **keys, repeats=1, retries=0, out="run")
    (path,) = Path("run/trials").iterdir()
    trial = json.loads(path.read_text())
    assert trial["columns"]["status"] == "ok", trial["columns"]["error"]
    return trial["columns"], trial["details"]


@pytest.mark.parametrize(
    ("cores", "lock_ns", "cost_ns", "bottleneck"),
    [
        (1, 0, 100, "cores"),
        (2, 0, 40 + 20, "cores"),
        (3, 0, 40 + 20 / 3, "thread2"),
        (4, 0, 40, "thread2"),
        (64, 0, 40, "thread2"),
        (64, 45, 45, "merge lock"),
        (2, 45, 60, "cores"),
    ],
)
def test_the_costliest_thread_the_lock_or_the_cores_set_the_pace(
    cores, lock_ns, cost_ns, bottleneck
):
    found = modelled([10, 30, 40, 20], cores, lock_ns=lock_ns)
    assert found[PREDICTED] == pytest.approx(1e9 / cost_ns)
    assert found["predicted_bottleneck"] == bottleneck


@pytest.mark.parametrize(
    ("here", "cores", "cost_ns"),
    [(1, 1, 30), (1, 2, 60 + 45 / 4), (1, 3, 110), (2, 3, 60), (3, 8, 10), (3, 1, 30)],
)
def test_only_the_crossings_that_the_trial_was_spared_are_added(here, cores, cost_ns):
    sent = {"made_messages": [1, 0, 0], "sent_messages": [1, 0, 0]}
    found = modelled([10, 10, 10], cores, here=here, received_messages=[0, 1, 0], **sent)
    assert found[PREDICTED] == pytest.approx(1e9 / cost_ns)


@pytest.mark.parametrize(
    ("pattern", "names", "cost_ns"),
    [
        ("win_farm", ["worker0", "worker1", "worker2", "collector"], 30),
        ("key_farm", ["worker0", "worker1", "worker2", "collector"], 60),
        ("win_farm.pane_farm", [f"worker{n}.window{m}" for n in (0, 1) for m in (0, 1)], 25),
        ("key_farm.pane_farm", [f"worker{n}.window{m}" for n in (0, 1) for m in (0, 1)], 45),
    ],
)
def test_replicas_that_take_turns_share_their_work_evenly(pattern, names, cost_ns):
    found = modelled([60, 30, 0, 10], 4, keys=[f"pattern={pattern}"], names=names)
    assert found[PREDICTED] == pytest.approx(1e9 / cost_ns)


def test_bytes_cost_their_receiver():
    found = modelled([10, 10], 2, received_bytes=[0, 30])
    assert (found[PREDICTED], found["predicted_bottleneck"]) == (pytest.approx(25e6), "thread1")


def test_a_source_that_got_ahead_is_not_the_bottleneck_for_that():
    assert modelled([30, 10], 2, excess=[1.5, 0.5])[PREDICTED] == pytest.approx(50e6)


@pytest.mark.parametrize(
    ("rate", "needed", "per_s"),
    [("5M", 1, 5e6), ("15M", 2, 15e6), ("21M", 3, 1e9 / 60), ("26M", None, 1e9 / 60)],
)
def test_a_set_rate_gets_the_fewest_cores_that_would_keep_up(rate, needed, per_s):
    found = modelled([10, 30, 40, 20], 2, keys=[f"rate={rate}"])
    assert (found["predicted_cores_needed"], found[PREDICTED]) == (needed, pytest.approx(per_s))
    assert ("thread2 is too slow" in str(found["prediction_note"])) == (needed is None)


@pytest.mark.parametrize(
    ("here", "cores", "error"),
    [(2, 2, 2 / 3), (4, 64, 1.5), (8, 4, 1.5), (2, 3, None), (4, 2, None)],
)
def test_there_is_an_error_only_where_the_trial_had_the_cores(here, cores, error):
    found = modelled([10, 30, 40, 20], cores, here=here)["prediction_error"]
    assert found == (error and pytest.approx(error))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"keys": ["wait=block"]}, "wakes"),
        ({"keys": ["allocator=glibc", "batch=1"]}, "malloc"),
        ({"results": 19}, "19 results"),
    ],
)
def test_what_a_crowded_trial_cannot_show_is_noted(given, words):
    assert words in modelled([10, 10], 2, **given)["prediction_note"]
    assert modelled([10, 10], 2, here=2, **given)["prediction_note"] is None
    assert modelled([10, 10], 2)["prediction_note"] is None


@pytest.mark.parametrize("wait", ["adaptive", "spin", "block"])
def test_threads_that_share_a_cpu_are_each_given_their_own_work(wait):
    keys = {"workload": "ring", "workers": 6, "ring.cycles": 200_000, "wait": wait, "tuples": 300}
    columns, details = stored(**keys, **ONE_CPU, **{"predict.cores": 7})
    source, *stages = details["work"]["work_s"]
    assert source < min(stages) / 4
    assert columns["cpu_s"] / 2 < sum(stages) <= columns["cpu_s"]
    assert columns["predicted_bottleneck"].startswith("stage")
    assert columns["throughput_per_s"] == pytest.approx(columns["tuples_in"] / columns["wall_s"])
    assert columns[PREDICTED] > 2 * columns["throughput_per_s"]


@pytest.mark.parametrize(
    "keys",
    [
        TINY | {"workers": 3, "chain": False},
        TINY | {"workers": 2, "sources": 8, "keys": 16},
        {"workload": "wordcount", "workers": 2, "tuples": 2000},
    ],
    ids=["rings", "mailboxes", "application"],
)
def test_what_is_sent_is_counted_at_both_ends(keys):
    columns, details = stored(**keys, **ONE_CPU, **{"predict.cores": 16})
    work = details["work"]
    assert len(work["work_s"]) == columns["threads"]
    assert work["sent_messages"][0] > 0 == work["received_messages"][0]
    assert sum(work["sent_bytes"]) == sum(work["received_bytes"]) > 0
    assert details.get("crossing", {}).get("cpus", []) == [1, 2, 1, 2] * (len(CPUS) > 1)


@pytest.mark.parametrize("cpus", [CPUS[:1], CPUS], ids=["one CPU", "all"])
def test_the_work_under_the_lock_of_a_late_merge_is_measured(cpus):
    windows = {"window.length": "20us", "window.slide": "5us", "tuples": 100_000}
    keys = TINY | windows | {"pattern": "late_merge", "workers": 2, "predict.cores": 8}
    _, details = stored(**keys, cpus=[cpus])
    assert 0 < details["lock"]["work_s"][0] < sum(details["work"]["work_s"])


def test_a_trial_without_the_key_keeps_no_accounts_and_predicts_nothing():
    columns, details = stored(**TINY, **ONE_CPU)
    assert [columns[name] for name in (*COLUMNS, "prediction_note")] == [None] * 5
    assert not details.keys() & {"work", "lock", "crossing"}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"workload": "recycle", "tuples": 2000}, "locks and memory"),
        ({**TINY, "rate": "replay", "speedup": 1000}, "varies"),
    ],
)
def test_where_the_model_sees_too_little_it_says_why_and_the_trial_stands(keys, words):
    trial = headrace.run(**keys, **{"predict.cores": 8})
    assert trial["status"] == "ok"
    assert trial[COLUMNS].isna().all()
    assert words in trial["prediction_note"]


def test_a_table_and_a_summary_have_predictions_beside_the_measurements():
    keys = [*TINY_ARGUMENTS, f"cpus={CPUS[0]}", "predict.cores=1,8", "repeats=1", "--out", "run"]
    ended = headrace_in_process("sweep", undrawn(), *keys)
    assert ended.returncode == 0, ended.stderr
    for words in ("by a model, and not measured", "predicted tuples/s error bottleneck"):
        assert words in " ".join(ended.stdout.split())
    assert "by a model, and not measured" in headrace.report("run").read_text()
    summary = headrace.summarize(headrace.load("run"))
    assert list(summary["predicted_bottleneck"] == "cores") == [True, False]
    assert list(pd.notna(summary["prediction_error"])) == [True, False]


@pytest.mark.parametrize(
    "gate",
    [
        {"require": f"{PREDICTED}>1"},
        {"require": "predicted_cores_needed<8"},
        {"gate_metric": PREDICTED, "fail_beyond": 5},
    ],
)
def test_no_gate_takes_a_prediction(gate):
    with pytest.raises(headrace.InputError, match="decides no limit"):
        headrace.sweep(**TINY, workers=[1, 2], **{"predict.cores": 8}, **gate, out="run")
    assert not Path("run").exists()


def test_tune_tries_workers_for_the_predicted_cores_and_ranks_by_the_prediction(capsys):
    fixed = {"pattern": "key_farm", "sources": 1, "batch": 64, "allocator": "slab", "repeats": 1}
    keys = TINY | fixed | ONE_CPU | {"predict.cores": 3}
    ranked = headrace.tune(**keys, budget="5min", out="tuned")
    assert set(headrace.load("tuned/search")["workers"]) == {1, 2, 3}
    assert ranked[PREDICTED].is_monotonic_decreasing
    assert "prediction for 3 cores" in " ".join(capsys.readouterr().err.split())
    assert "Predicted throughput" in Path("tuned/trade-off.svg").read_text()


@pytest.mark.parametrize(
    "keys",
    [{"goal": "memory"}, {"rate": "1M"}, {"workload": "larson"}, {"predict.cores": [2, 8]}],
)
def test_tune_refuses_what_is_not_predicted(keys):
    with pytest.raises(headrace.InputError, match=r"predict\.cores"):
        headrace.tune(**{"predict.cores": 8} | keys, out="tuned")
