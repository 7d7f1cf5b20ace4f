description: Time for look-ups of 18-byte keys in a shared table, by table and by hash function.

set:
  workload: lookup

sweep:
  lookup.table: &tables [fixed, lru, tbb_unordered, tbb_hash, cuckoo]
  lookup.hash: [hash_combine, xxhash]

scales:
  quick:
    set: {workers: 2, lookup.entries: 200k, tuples: 2M}
    sweep: {lookup.table: [fixed, lru, tbb_unordered]}
    with_cores:
      8:
        set: {workers: 8, tuples: 8M}
        sweep: {lookup.table: *tables}
      16:
        set: {workers: 16, tuples: 16M}
  paper:
    set: {workers: 16, lookup.entries: 10M, tuples: 100M}

plots:
  - kind: bar
    x: lookup.table
    by: lookup.hash
    y: wall_s
    xlabel: Table
    labels:
      fixed: Fixed
      lru: LRU
      tbb_unordered: TBB unordered
      tbb_hash: TBB hash (extra)
      cuckoo: libcuckoo (extra)
      xxhash: xxHash

claims:
  1:
    text: >-
      The fixed table is as fast as folly's AtomicHashMap, and faster than folly's
      ConcurrentHashMap, TBB's unordered map and the LRU cache.
    paper: no number given
    cores: 16
    set: {workers: 16, lookup.hash: hash_combine}
    tests:
      - metric: wall_s
        of: {lookup.table: fixed}
        below: {lookup.table: [tbb_unordered, lru]}
    reduced: {set: {workers: 2}}
    absent: headrace has neither of folly's maps.
    marks: [stand-in]
  2:
    text: t1ha, MetroHash, SpookyHash, xxHash and FarmHash are about as fast as hash_combine.
    paper: no significant speedup of the whole program
    set: {workers: 1, lookup.table: fixed}
    tests:
      - {metric: wall_s, of: {lookup.hash: xxhash}, near: {lookup.hash: hash_combine}}
    absent: Of these hash functions, headrace has only xxHash.
    marks: [stand-in]
