"""The keys of workload=lookup."""

from headrace._schema.key import Key, in_workloads
from headrace._schema.values import Count, Number, one_of

_LOOKUP = in_workloads("lookup")
_TABLES = one_of(fixed="", lru="", tbb_unordered="", tbb_hash="", cuckoo="")

# fmt: off
KEYS = [
    Key("lookup.table", _TABLES,
        "The fixed table, a locked LRU cache, TBB's concurrent_unordered_map or "
        "concurrent_hash_map, or libcuckoo's map.", _LOOKUP),
    Key("lookup.hash", one_of(hash_combine="", xxhash=""),
        "The hash of a key: Boost's hash_combine over its 18 bytes, or XXH64.", _LOOKUP),
    Key("lookup.entries", Count(1, 10**9),
        "Entries in the table when the clock starts; look-ups are for these.", _LOOKUP),
    Key("lookup.insert_share", Number(0, 1),
        "The share of operations that add a new entry. Above 0, a trial needs tuples.", _LOOKUP),
]
# fmt: on
