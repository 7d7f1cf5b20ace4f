"""The `allocator` key: an allocator of messages, a malloc, or the first on top of the second."""

import re
from dataclasses import dataclass

from headrace._messages import did_you_mean
from headrace._schema import values
from headrace._schema.parts import is_source, parts_of, split_on_top, with_trait

SYSTEM_MALLOC = "glibc"
INSTALLED = "installed"
(SLOTS,) = with_trait("allocator", "in_channel")
(_PLAIN_MESSAGES,) = with_trait("allocator", "from_malloc")


@dataclass(frozen=True)
class Malloc:
    """`variables` matches the names of the environment variables that tune it."""

    help: str
    sonames: tuple[str, ...] = ()
    debian_package: str | None = None
    conda_package: str | None = None
    variables: str = ""


MALLOCS = {
    SYSTEM_MALLOC: Malloc(
        "The C library's own malloc.",
        variables="GLIBC_TUNABLES|MALLOC_ARENA_(MAX|TEST)"
        "|MALLOC_(CHECK|MMAP_MAX|MMAP_THRESHOLD|PERTURB|TOP_PAD|TRIM_THRESHOLD)_",
    ),
    "jemalloc": Malloc(
        "Arenas with per-thread caches.",
        ("libjemalloc.so.2",),
        "libjemalloc2",
        "jemalloc",
        variables="(JE_|_RJEM_)?MALLOC_CONF",
    ),
    "tcmalloc": Malloc(
        "The thread-caching malloc of gperftools.",
        ("libtcmalloc_minimal.so.4", "libtcmalloc.so.4"),
        "libtcmalloc-minimal4",
        "gperftools",
        variables="TCMALLOC_[A-Z_]+|HEAPPROFILE|HEAPCHECK",
    ),
    "mimalloc": Malloc(
        "Per-page free lists.",
        ("libmimalloc.so.2", "libmimalloc.so.3"),
        "libmimalloc2.0",
        variables="(?ai)MIMALLOC_[A-Z0-9_]+",
    ),
    "tbb": Malloc(
        "The scalable allocator of oneTBB.",
        ("libtbbmalloc_proxy.so.2",),
        "libtbbmalloc2",
        "tbb",
        variables="TBB_MALLOC_[A-Z_]+",
    ),
    "hoard": Malloc("Per-thread heaps with bounded blow-up.", ("libhoard.so",)),
}


def message_carriers() -> list[str]:
    """Return the names that can stand on top of a malloc."""
    return [name for name in parts_of("allocator") if name != _PLAIN_MESSAGES]


def is_library_path(malloc: str) -> bool:
    return re.search(r"\.so(\.\d+)*$", malloc) is not None


def split_allocator(allocator: str) -> tuple[str, str]:
    """Return the engine's name for what serves messages, and the malloc's name or path."""
    top, base = split_on_top(allocator)
    if top in message_carriers() or is_source(top):
        return top, SYSTEM_MALLOC if top == allocator else base
    return _PLAIN_MESSAGES, allocator


def read_allocator(given: object) -> str:
    allocator = values.text(given)
    if allocator == INSTALLED:
        return allocator
    messages, malloc = split_allocator(allocator)
    if malloc not in MALLOCS and not is_library_path(malloc):
        tops = message_carriers()
        names = [*tops, *MALLOCS, INSTALLED]
        pairs = [f"{top}+{base}" for top in tops for base in MALLOCS] if "+" in allocator else []
        raise ValueError(
            f"is not known.{did_you_mean(allocator, pairs or names)} Choose from "
            f"{', '.join(names)}, the path of a .cpp or .so file, or a pair such as slab+jemalloc."
        )
    return messages if messages != _PLAIN_MESSAGES and malloc == SYSTEM_MALLOC else allocator
