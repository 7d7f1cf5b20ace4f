"""What the harness must know of a workload: the traits that its declaration may give."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from headrace._schema.defaults import workload_part
from headrace._schema.parts import Part, with_trait
from headrace._schema.values import Point

# A query over windows, a graph from the public builders, another graph of threads and channels, or
# threads that only allocate.
Kind = Literal["windows", "application", "stream", "heap"]
STREAMING: tuple[Kind, ...] = ("windows", "application", "stream")

# An application takes each of these only if it gives the other a default.
_GENERATOR_KEYS = {"keys": "keys", "skew": "keys", "time_step": "time_step"}


@dataclass(frozen=True)
class Traits:
    kind: Kind = "windows"
    # Keys of its kind that make no difference to it.
    ignored_keys: Sequence[str] = ()
    # What its tuples are called, if not tuples or, in the kind heap, allocations.
    counts: str | None = None
    # The program that it only imitates, which tables and plots must say.
    stand_in_for: str | None = None
    # Every further worker is a further stop for each tuple, and takes no work from the others.
    workers_add_work: bool = False
    # Its own keys say how much work a trial does, so duration and tuples do not apply.
    fixed_work: bool = False
    # Its tuples are small enough for a channel's slots.
    small_tuples: bool = False
    # It sends one message to several threads, with no pattern.
    multicasts: bool = False

    # The key `aggregate` chooses its function.
    takes_aggregate: bool = False
    # The key `window.gap` gives it session windows.
    has_sessions: bool = False
    # Under evaluation=auto, overlapping windows share their work even without panes.
    shares_slices: bool = False
    # The value column of output.path, unless `aggregate` names it.
    result: str | None = None
    keyed: bool = True

    reads_files: bool = False
    # input.path is a pcap or pcapng file, not a table.
    reads_captures: bool = False
    # input.path is lines of text, not a table.
    reads_lines: bool = False
    most_value_columns: int = 1
    # How many input.values and input.texts must name, for an application.
    value_columns: int | None = None
    text_columns: int = 0
    # The setting that tells the engine how many columns input.values names.
    value_columns_setting: str | None = None
    skips_missing_values: bool = False

    # The function looks at event times, even under count windows.
    always_reads_times: bool = False
    # A file without input.time gets times that are time_step apart.
    spaces_rows_without_times: bool = False

    # A window that is longer than this many default slides tumbles, unless a slide is given.
    most_default_overlap: float = math.inf
    # How slowly a window's rows may be computed, or checked, before that counts as a hang.
    slowest_rows_per_s: float = 2_000_000


def traits_named(workload: str) -> Traits:
    return _traits(workload_part(workload))


@functools.cache
def _traits(part: Part) -> Traits:
    ignored = list(part.ignored_keys)
    if part.traits.get("kind") == "application":
        ignored += [name for name, other in _GENERATOR_KEYS.items() if other not in part.defaults]
    return Traits(ignored_keys=ignored, **part.traits)


def traits_of(point: Point) -> Traits:
    return traits_named(str(point["workload"]))


def is_application(point: Point) -> bool:
    return traits_of(point).kind == "application"


def workloads_with(trait: str) -> str:
    """Return their names, for a sentence."""
    return " or ".join(with_trait("workload", trait))
