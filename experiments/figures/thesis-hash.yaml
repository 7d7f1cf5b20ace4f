description: Time for look-ups of 18-byte keys in a shared table, by table and by hash function.

set:
  workload: lookup

sweep:
  lookup.table: [fixed, lru, tbb_unordered, tbb_hash, cuckoo]
  lookup.hash: [hash_combine, xxhash]

scales:
  quick:
    set: {workers: 2, tuples: 2M}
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
      tbb_hash: TBB hash
      cuckoo: libcuckoo
      xxhash: xxHash
