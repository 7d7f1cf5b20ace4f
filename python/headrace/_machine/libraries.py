"""The optional libraries that are found when headrace is built, and the keys that need them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from headrace import _core
from headrace._schema.queues import QUEUE_LIBRARIES
from headrace._schema.values import Point


@dataclass(frozen=True)
class OptionalLibrary:
    name: str
    debian_package: str
    needed_by: Sequence[tuple[str, str]]  # Keys, each with a value.
    obstacle: Callable[[], str]

    def missing(self) -> str | None:
        obstacle = self.obstacle()
        return f"{self.name} cannot be used: {obstacle}" if obstacle else None

    @property
    def remedy(self) -> str:
        return f"Install {self.debian_package} (Debian), and build headrace from scratch."


def _compiled_in(name: str) -> Callable[[], str]:
    def obstacle() -> str:
        built_in = [*_core.lookup_libraries(), *_core.queue_libraries()]
        return "" if name in built_in else "headrace was built without it"

    return obstacle


LIBRARIES = [
    OptionalLibrary(
        "oneTBB",
        "libtbb-dev",
        [("runtime", "tbb"), ("lookup.table", "tbb_unordered"), ("lookup.table", "tbb_hash")],
        _core.tbb_obstacle,
    ),
    OptionalLibrary(
        "libcuckoo", "libcuckoo-dev", [("lookup.table", "cuckoo")], _compiled_in("cuckoo")
    ),
    OptionalLibrary("xxHash", "libxxhash-dev", [("lookup.hash", "xxhash")], _compiled_in("xxhash")),
    *(
        OptionalLibrary(
            queue.title, queue.debian_package, [("channel.queue", name)], _compiled_in(name)
        )
        for name, queue in QUEUE_LIBRARIES.items()
    ),
]


def missing_for(point: Point) -> str | None:
    """Return what `point` lacks and what to do, or None if it lacks nothing."""
    lacks = [
        f"{missing}. {library.remedy}"
        for library in LIBRARIES
        if any(point.get(key) == value for key, value in library.needed_by)
        and (missing := library.missing())
    ]
    return " ".join(lacks) or None
