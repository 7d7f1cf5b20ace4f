description: Throughput of the Yahoo benchmark against threads, beside oneTBB's flow graph.

set: {workload: ysb, keys: 100}
link: {sources: workers}  # For TBB, a source on each thread is the fastest setting.

# Ours are chained, since a thread of TBB runs every stage too.
variants:
  headrace: {batch: 1, capacity: 4096}
  TBB: {runtime: tbb, batch: 1}
  TBB, b=100: {runtime: tbb, batch: 100}
  headrace, b=1024 (extra): {batch: 1024}
  TBB, b=1024 (extra): {runtime: tbb, batch: 1024}

# TBB takes n threads, and we take 2n + 1, or 2 for one worker. From 8 cores on, the last value
# fills the machine with TBB's threads, and the one before it with ours.
scales:
  quick:
    set: {duration: 0.25s}
    sweep: {workers: [1, 2, 4]}
    with_cores:
      8: {sweep: {workers: [1, 2, 3, 8]}}
      24: {sweep: {workers: [1, 4, 11, 24]}}
      64: {sweep: {workers: [1, 8, 16, 31, 64]}}
  paper:
    set: {duration: 10s}
    sweep: {workers: [1, 2, 4, 8, 16, 31, 64]}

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
      - {of: {variant: headrace, workers: 31}, above: {variant: TBB, workers: 64}}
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
