"""The native module. Private: its functions change with the engine."""

from collections.abc import Mapping, Sequence
from typing import Any

Setting = bool | int | float | str | Sequence[int] | Sequence[float]

MOST_WORKERS: int
MOST_KEYS: int
LONGEST_TIME_STEP_S: int
PATTERNS: list[tuple[str, str]]
AGGREGATES: list[str]
MOST_SEARCH_STEPS: int
LONGEST_SIGNATURE: int

class Unsupported(Exception):
    """The settings are each valid, but cannot work together."""

def describe_trial(settings: Mapping[str, Setting]) -> dict[str, Any]:
    """Check `settings` and return the fields of a `Shape`, running nothing."""

def measure_blocking_costs(settings: Mapping[str, Setting]) -> dict[str, int]:
    """The settings that tell a manager what blocking costs on the `cpus` of `settings`."""

def examine_kernel(settings: Mapping[str, Setting]) -> dict[str, Any]:
    """Run a user's `make_kernel` in this process: its `refusal`, `columns`, `splits`, `params`."""

def hyperscan_obstacle() -> str:
    """Why neither Hyperscan nor Vectorscan can be used here; empty if one can."""

def run_trial(settings: Mapping[str, Setting], columns: Mapping[str, Any]) -> dict[str, Any]:
    """Run one trial in this process; `columns` are buffers that stand for generated input."""

class KeysNotDense(Exception):
    """A key given to `window_table` is not below `key_limit`."""

def window_table(
    settings: Mapping[str, Setting],
    columns: Mapping[str, Any],
    statistics: Sequence[tuple[str, int, int, float]],
) -> dict[str, Any]:
    """Make one pass over contiguous, aligned arrays, without the GIL.

    `settings` are a trial's pattern and run keys, `key_limit`, and `window.length`, `.slide`,
    `.gap`, `.by_time`, `.origin`, `.lateness` and `.partial`. `columns` are `keys8` to `keys64` if
    there is a key, `times` (int64) for time windows, and for N from 0 on, `realsN` (float64) or
    `integersN` (int64, with `presentN` if some are missing). A statistic is an aggregate, the N of
    its values and of its weights, and the level of a quantile.

    Returns `late` and these arrays, sorted by key and window: `keys`, `starts`, `rows` for time
    windows, and `ends` for sessions. `results` has a pair for each statistic: its values, and if
    those are integers, which are present.
    """

def window_column(
    values: Any, length: int, slide: int, aggregate: str, threads: int, with_bounds: bool, /
) -> dict[str, Any]:
    """Compute the full count windows of a float64 array, without the GIL. `slide` divides `length`.

    Returns `values`, and `with_bounds` also `starts`, `ends` and `rows`.
    """

_Bitmap = tuple[Any, int] | None

class KeyNumbers:
    """Numbers cells by their bytes, as they first appear.

    Each `add_` takes the next rows and fills the uint32 array `ids`. Buffers are uint8 arrays, and
    `valid` is Arrow's bitmap with the first row's place in it.
    """

    def add_fixed(self, ids: Any, valid: _Bitmap, cells: Any, width: int) -> None: ...
    def add_texts(self, ids: Any, valid: _Bitmap, offsets: Any, text: Any) -> None: ...
    def add_views(self, ids: Any, valid: _Bitmap, views: Any, buffers: Sequence[Any]) -> None: ...
    def add_objects(self, ids: Any, objects: Any) -> None: ...
    def first_rows(self) -> Any: ...
    def __len__(self) -> int: ...

def renumber(ids: Any, table: Any) -> None:
    """Replace each of the uint32 `ids` with its item of `table`."""

def note_first_rows(first_rows: Any, ids: Any, row: int) -> None:
    """Set the items of `first_rows` that are negative. `ids` are those from `row` on."""

def time_spread(times: Any, threads: int = 1) -> tuple[int, int, int]:
    """The earliest and the latest of an int64 array, and the worst lateness of its rows."""

def parts() -> list[dict[str, Any]]:
    """The declarations of the built-in parts."""

def load_part(value: str, library: str) -> dict[str, Any]:
    """Run a compiled part's declaration in this process, and make the part known as `value`."""

def check_part(kind: str, value: str, keys: Mapping[str, Setting], log: str) -> str:
    """The property that a part lacks, or empty. `log` lists those tried. A thread may be stuck."""

def malloc_library() -> str:
    """The path of the library that serves `malloc` in this process."""

def aligned_new_works() -> bool: ...
def allowed_cpus() -> list[int]: ...
def usable_cores(cpus: Sequence[int]) -> int:
    """How many of `cpus` this process can keep busy under its cgroup quota."""

def sysfs_of_cpus(sysfs: str) -> str:
    """`sysfs` if it describes CPUs, else /sys."""

def core_kinds(cpus: Sequence[int], sysfs: str) -> dict[int, list[int]]:
    """`cpus` by their kind of core, from 0 for the fastest."""

def pinning_order(cpus: Sequence[int], spread: bool, sysfs: str) -> list[int]: ...
def probe_energy(sysfs: str) -> dict[str, Any]:
    """Which `source` of energy a trial would use, and the `reason` if that is an estimate."""

def counter_names() -> list[str]: ...
def probe_counter(event: str) -> tuple[bool, str]: ...
def build_info() -> dict[str, Any]:
    """`compiler`, `commit`, `build_type`, and this machine's `vector_isa` and `membarrier`."""
