description: Throughput of the Yahoo benchmark against threads, beside oneTBB's flow graph.

set: {workload: ysb, keys: 100}
link: {sources: workers}  # For TBB, a source on each thread is the fastest setting.

# Ours are chained, since a thread of TBB runs every stage too.
variants:
  headrace: {batch: 1, capacity: 4096}
  TBB: {runtime: tbb, batch: 1}
  TBB, b=100: {runtime: tbb, batch: 100}
  headrace, b=1024 (extra): {batch: 1024}
  headrace, late_merge, b=1024 (extra): {pattern: late_merge, batch: 1024}
  TBB, b=1024 (extra): {runtime: tbb, batch: 1024}

# TBB and late_merge take n threads, and the paper's key_farm 2n. From 8 cores on, the last value
# fills the machine with the first two, and the one before it with the key_farm.
scales:
  quick:
    set: {duration: 0.25s}
    sweep: {workers: [1, 2, 4]}
    with_cores:
      8: {sweep: {workers: [1, 2, 4, 8]}}
      24: {sweep: {workers: [1, 4, 12, 24]}}
      64: {sweep: {workers: [1, 8, 16, 32, 64]}}
  paper:
    set: {duration: 10s}
    sweep: {workers: [1, 2, 4, 8, 16, 32, 64]}

plots:
  - title: Unbatched, and batches of 100
    where: {batch: [1, 100]}
    x: threads
    xscale: linear
    by: variant
  - title: Batches of 1,024 (extra)
    where: {batch: 1024}
    x: threads
    xscale: linear
    by: variant

claims:
  1:
    text: A tuple at a time, threads and channels are faster than TBB's flow graph.
    paper: TBB reaches only 3M tuples/s
    cores: 64
    tests:
      - {of: {variant: headrace, workers: 32}, above: {variant: TBB, workers: 64}}
    reduced:
      tests:
        - {of: {variant: headrace, workers: 1}, above: {variant: TBB, workers: 2}}
  2:
    text: Batches of a few hundred make TBB faster than it is without them.
    paper: over 40M tuples/s, against 3M
    cores: 64
    set: {workers: 64}
    tests:
      - {of: {variant: TBB, batch: 300}, above: TBB}
    reduced:
      set: {workers: 2}
