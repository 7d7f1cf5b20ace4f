description: Throughput of the Yahoo benchmark against threads, beside oneTBB's flow graph.

set: {workload: ysb, keys: 100}
link: {sources: workers}

# Ours are chained, since a thread of TBB runs every stage too. With a source on each thread, TBB
# is fastest but spawns no task. The paper is about its tasks, so its series have one source.
variants:
  headrace: {batch: 1, capacity: 4096}
  TBB: {runtime: tbb, batch: 1, sources: 1}
  TBB, b=100: {runtime: tbb, batch: 100, sources: 1, ysb.full_batches: true}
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
    premises:
      - {text: TBB's scheduler hands tasks to many threads., cores: 64}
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
    premises:
      - {text: TBB's scheduler hands tasks to many threads., cores: 64}
    tests:
      - {of: {variant: "TBB, b=100", batch: 300}, above: TBB}
    reduced:
      set: {workers: 2}

paper:
  citation: "Mencagli et al. 2019: WindFlow's window patterns, on 64 cores"
  caption: >-
    In the paper a task for each event costs TBB more than the event's work, and batches of a few
    hundred cure that.
  parameters:
    Campaigns: {paper: 100, section: VI-C, key: keys}
    Sources of TBB:
      paper: several replicas, of an unstated number
      section: VI-C-1
      ours: one, so that its other threads run tasks
    A batch: {paper: waits until it is full, section: VI-C-1, key: ysb.full_batches}
  values:
    - name: Throughput of TBB, unbatched
      section: VI-C-1
      value: 3M
      qualifier: up to
      unit: tuples/s
      claim: 2
      ours: {of: TBB}
    - name: Throughput of TBB, with batches of a few hundred
      section: VI-C-1
      value: 40M
      qualifier: over
      unit: tuples/s
      claim: 2
      ours: {of: {variant: "TBB, b=100", batch: 300}}
    - name: TBB, batched over unbatched
      section: VI-C-1
      value: 40M / 3M
      qualifier: over
      claim: 2
      ours: {of: {variant: "TBB, b=100", batch: 300}, over: TBB}
