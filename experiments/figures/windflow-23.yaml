description: Throughput of the Yahoo benchmark against threads, beside oneTBB's flow graph.

set: {workload: ysb, keys: 100}

# Each of TBB's threads has a source, which is its fastest setting. Ours are chained: n sources
# and n workers take 2n threads, and from two on the sink takes another.
variants:
  single_1: {sources: 1, workers: 1, batch: 1, capacity: 4096}
  single_2: {sources: 2, workers: 2, batch: 1, capacity: 4096}
  batched_1: {sources: 1, workers: 1, batch: 1024}
  batched_2: {sources: 2, workers: 2, batch: 1024}
  tbb_1_1: {runtime: tbb, sources: 1, workers: 1, batch: 1}
  tbb_1_2: {runtime: tbb, sources: 2, workers: 2, batch: 1}
  tbb_1_4: {runtime: tbb, sources: 4, workers: 4, batch: 1}
  tbb_100_1: {runtime: tbb, sources: 1, workers: 1, batch: 100}
  tbb_100_2: {runtime: tbb, sources: 2, workers: 2, batch: 100}
  tbb_100_4: {runtime: tbb, sources: 4, workers: 4, batch: 100}
  tbb_1024_1: {runtime: tbb, sources: 1, workers: 1, batch: 1024}
  tbb_1024_2: {runtime: tbb, sources: 2, workers: 2, batch: 1024}
  tbb_1024_4: {runtime: tbb, sources: 4, workers: 4, batch: 1024}

scales:
  quick:
    set: {duration: 0.3s}
  paper:
    set: {duration: 10s}
    variants:
      single_4: {sources: 4, workers: 4, batch: 1, capacity: 4096}
      single_8: {sources: 8, workers: 8, batch: 1, capacity: 4096}
      single_16: {sources: 16, workers: 16, batch: 1, capacity: 4096}
      single_31: {sources: 31, workers: 31, batch: 1, capacity: 4096}
      batched_4: {sources: 4, workers: 4, batch: 1024}
      batched_8: {sources: 8, workers: 8, batch: 1024}
      batched_16: {sources: 16, workers: 16, batch: 1024}
      batched_31: {sources: 31, workers: 31, batch: 1024}
      tbb_1_8: {runtime: tbb, sources: 8, workers: 8, batch: 1}
      tbb_1_16: {runtime: tbb, sources: 16, workers: 16, batch: 1}
      tbb_1_32: {runtime: tbb, sources: 32, workers: 32, batch: 1}
      tbb_1_64: {runtime: tbb, sources: 64, workers: 64, batch: 1}
      tbb_100_8: {runtime: tbb, sources: 8, workers: 8, batch: 100}
      tbb_100_16: {runtime: tbb, sources: 16, workers: 16, batch: 100}
      tbb_100_32: {runtime: tbb, sources: 32, workers: 32, batch: 100}
      tbb_100_64: {runtime: tbb, sources: 64, workers: 64, batch: 100}
      tbb_1024_8: {runtime: tbb, sources: 8, workers: 8, batch: 1024}
      tbb_1024_16: {runtime: tbb, sources: 16, workers: 16, batch: 1024}
      tbb_1024_32: {runtime: tbb, sources: 32, workers: 32, batch: 1024}
      tbb_1024_64: {runtime: tbb, sources: 64, workers: 64, batch: 1024}

plots:
  - title: Unbatched, and batches of 100
    where: {batch: [1, 100]}
    x: threads
    xscale: linear
    by: [runtime, batch]
    labels: {native: headrace, tbb: TBB}
  - title: Batches of 1,024 (extra)
    where: {batch: 1024}
    x: threads
    xscale: linear
    by: [runtime, batch]
    labels: {native: headrace, tbb: TBB}
