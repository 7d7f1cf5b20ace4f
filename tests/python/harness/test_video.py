import os

import pytest

import headrace

CROWD = min(4 * len(os.sched_getaffinity(0)), 64)


@pytest.mark.parametrize(("chain", "threads"), [(True, 2), (False, 5)])
def test_every_frame_arrives(chain, threads):
    trial = headrace.run(workload="video", chain=chain, tuples=20_000)
    assert (trial.status, trial.results_out, trial.threads) == ("ok", 20_000, threads)
    assert (trial.batch, trial.capacity) == (1, 4096)


@pytest.mark.parametrize("wait", ["spin", "block", "adaptive"])
def test_more_threads_than_cores(wait):
    trial = headrace.run(workload="video", workers=CROWD, wait=wait, cpus=_one_cpu(), tuples=20_000)
    assert (trial.status, trial.results_out, trial.oversubscribed) == ("ok", 20_000, True)


def test_huge_batches_and_channels_hold_few_frames():
    trial = headrace.run(workload="video", workers=3, batch="1M", capacity="100k", tuples=200_000)
    assert trial.status == "ok"
    assert trial.peak_rss_bytes < 200_000 * 64 * 64 / 4


def test_frames_that_wait_for_their_turn_keep_their_latency():
    trial = headrace.run(workload="video", workers=3, rate="20k", tuples=1000)
    assert (trial.status, trial.latency_samples) == ("ok", 1000)


def _one_cpu():
    return str(min(os.sched_getaffinity(0)))
