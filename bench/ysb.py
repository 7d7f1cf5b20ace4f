"""`ysb` beside oneTBB on equal threads, and beside the loops that show the machine's limits."""

from typing import Any

from bench.comparison import Comparison, Rounds, Row
from bench.engine import DURATION, millions_a_second, speed_on_threads
from bench.paired import PairedSweep
from bench.programs import run_baseline

_AHEAD = 1.2
# No engine can be expected to get nearer than this to a loop that only reads the events.
_REACHABLE_SHARE = 0.85


def _rows(threads: int, label: str) -> list[Row]:
    ours: dict[str, Any] = {"pattern": "late_merge", "workers": threads}
    # With a source on each of its threads, oneTBB spawns no task, and is at its fastest.
    tbb: dict[str, Any] = {"runtime": "tbb", "sources": threads, "workers": threads}
    batched = {f"TBB at batch={batch}": tbb | {"batch": batch} for batch in (256, 1024, 4096)}
    tuned = ours | {"batch": 512}  # A block of these fits the first-level cache.
    singly = {"ours at batch=1": ours | {"batch": 1}, "TBB at batch=1": tbb | {"batch": 1}}
    if threads == 2:
        singly["key_farm at batch=1"] = {"batch": 1, "capacity": 4096}
    sweep = PairedSweep({"ours": tuned, "default": ours} | batched, threads=threads, workload="ysb")
    unbatched = PairedSweep(singly, threads=threads, workload="ysb")

    def best_tbb() -> float:
        return speed_on_threads(threads, workload="ysb", **batched[sweep.fastest(*batched)])()

    rounds = Rounds(
        {
            "ours": speed_on_threads(threads, workload="ysb", **tuned),
            "reading": lambda: run_baseline("read_ysb", str(threads)) / 1e6,
            "TBB": best_tbb,
        }
    )
    tbb_to_reading = rounds.ratio("TBB", "reading")

    def least_to_tbb() -> float:
        """Level is enough where being ahead would be out of reach."""
        return 1 if _AHEAD * tbb_to_reading().ratio > _REACHABLE_SHARE else _AHEAD

    name = f"ysb, {label}"
    rows = [
        Row(f"{name}, late_merge / TBB", sweep.ratio("ours", *batched), "M/s", least_to_tbb),
        Row(f"{name}, late_merge, default batch / TBB", sweep.ratio("default", *batched), "M/s"),
        Row(f"{name}, late_merge / reading loop", rounds.ratio("ours", "reading"), "M/s", 0.7),
        Row(f"{name}, TBB / reading loop", tbb_to_reading, "M/s"),
        Row(
            f"{name}, batch=1, late_merge / TBB",
            unbatched.ratio("ours at batch=1", "TBB at batch=1"),
            "M/s",
        ),
    ]
    if threads == 2:
        # The papers' figures rest on this mode. It has been measured at 0.52 to 0.58.
        to_tbb = unbatched.ratio("key_farm at batch=1", "TBB at batch=1")
        rows.append(Row(f"{name}, batch=1, key_farm / TBB", to_tbb, "M/s", least=0.5))
    return rows


COMPARISONS: list[Row | Comparison] = [
    *_rows(1, "one thread"),
    *_rows(2, "two threads"),
    Comparison(
        "ysb, key_farm of one / plain loop",
        millions_a_second(workload="ysb", duration=DURATION),
        lambda: run_baseline("plain_ysb") / 1e6,
        "M/s",
        least=0.5,
    ),
]
