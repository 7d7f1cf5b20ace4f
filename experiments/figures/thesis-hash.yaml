description: Time for look-ups of 18-byte keys in a shared table, by table and by hash function.

set:
  workload: lookup

sweep:
  lookup.table: &tables [fixed, lru, tbb_unordered, tbb_hash, cuckoo]
  lookup.hash: [hash_combine, xxhash]

scales:
  quick:
    set: {workers: 2, lookup.entries: 200k, tuples: 2M, repeats: 10}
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
    text: The fixed table is faster than TBB's unordered map and the LRU cache.
    paper: no number given
    cores: 16
    set: {workers: 16, lookup.hash: hash_combine}
    tests:
      - metric: wall_s
        of: {lookup.table: fixed}
        below: {lookup.table: [tbb_unordered, lru]}
    reduced: {set: {workers: 2}}
    marks: [stand-in]
  2:
    text: In place of hash_combine, xxHash gives the whole program no significant speedup.
    paper: none, as with t1ha, MetroHash, SpookyHash and FarmHash
    set: {workload: shell_model, workers: 1, tuples: null, shell_model.hot_share: 0.99}
    tests:  # Significant is taken as 10%.
      - metric: wall_s
        of: {shell_model.hash: hash_combine}
        below: {shell_model.hash: xxhash}
        by: 1.1
    marks: [stand-in]

paper:
  citation: "Kočička 2019: profiling LSU3shell, on 8 and 16 cores"
  caption: >-
    The thesis has no figure for this. It also tried two maps of folly, which headrace lacks: one
    was as fast as its own table, and one slower.
  parameters:
    What is timed:
      paper: all of LSU3shell
      section: 8.5
      ours: look-ups alone in the picture, and all of shell_model for the claim on hashes
    Entries: {paper: 18-byte keys and 8-byte values, section: 2.3.3, ours: 18-byte keys}
    Threads: {paper: not given; its node has 16 cores, section: 2.1.1, key: workers}
