description: Throughput of the Yahoo benchmark with 100 campaigns, against threads.

set:
  workload: ysb
  pattern: key_farm
  keys: 100

# Sources and workers grow together. Unchained, 63 of each come just under the paper's 256 threads.
variants:
  single_1: {sources: 1, workers: 1, chain: false, batch: 1, capacity: 4096}
  single_2: {sources: 2, workers: 2, chain: false, batch: 1, capacity: 4096}
  single_4: {sources: 4, workers: 4, chain: false, batch: 1, capacity: 4096}
  batched_1: {sources: 1, workers: 1, chain: true, batch: 1024}
  batched_2: {sources: 2, workers: 2, chain: true, batch: 1024}
  batched_4: {sources: 4, workers: 4, chain: true, batch: 1024}

with_jvm:
  variants:
    flink_1: {runtime: flink, sources: 1, workers: 1, warmup: 2s}
    flink_2: {runtime: flink, sources: 2, workers: 2, warmup: 2s}
    flink_4: {runtime: flink, sources: 4, workers: 4, warmup: 2s}
    storm_1: {runtime: storm, sources: 1, workers: 1, warmup: 2s}
    storm_2: {runtime: storm, sources: 2, workers: 2, warmup: 2s}
    storm_4: {runtime: storm, sources: 4, workers: 4, warmup: 2s}
  plots:
    - title: Tuple at a time, beside the JVMs
      where: {chain: false}
      x: threads
      xscale: linear
      by: [runtime, pattern]
      labels: {native: headrace, flink: Flink, storm: Storm, key_farm: KF, win_mapreduce: WMR}

scales:
  quick:
    set: {duration: 0.3s}
  paper:
    set: {duration: 10s}
    variants:
      single_8: {sources: 8, workers: 8, chain: false, batch: 1, capacity: 4096}
      single_16: {sources: 16, workers: 16, chain: false, batch: 1, capacity: 4096}
      single_32: {sources: 32, workers: 32, chain: false, batch: 1, capacity: 4096}
      single_48: {sources: 48, workers: 48, chain: false, batch: 1, capacity: 4096}
      single_63: {sources: 63, workers: 63, chain: false, batch: 1, capacity: 4096}
      batched_8: {sources: 8, workers: 8, chain: true, batch: 1024}
      batched_16: {sources: 16, workers: 16, chain: true, batch: 1024}
      batched_32: {sources: 32, workers: 32, chain: true, batch: 1024}
      batched_48: {sources: 48, workers: 48, chain: true, batch: 1024}
      batched_63: {sources: 63, workers: 63, chain: true, batch: 1024}
    with_jvm:
      variants:
        flink_8: {runtime: flink, sources: 8, workers: 8, warmup: 2s}
        flink_16: {runtime: flink, sources: 16, workers: 16, warmup: 2s}
        flink_32: {runtime: flink, sources: 32, workers: 32, warmup: 2s}
        flink_64: {runtime: flink, sources: 64, workers: 64, warmup: 2s}
        flink_128: {runtime: flink, sources: 128, workers: 128, warmup: 2s}
        storm_8: {runtime: storm, sources: 8, workers: 8, warmup: 2s}
        storm_16: {runtime: storm, sources: 16, workers: 16, warmup: 2s}
        storm_32: {runtime: storm, sources: 32, workers: 32, warmup: 2s}
        storm_64: {runtime: storm, sources: 64, workers: 64, warmup: 2s}
        storm_128: {runtime: storm, sources: 128, workers: 128, warmup: 2s}

# On one scale, the batched series would flatten the paper's.
plots:
  - title: Tuple at a time
    where: {runtime: native, chain: false}
    x: threads
    xscale: linear
    by: pattern
    labels: {key_farm: KF, win_mapreduce: WMR}
  - title: Batched and chained (extra)
    where: {runtime: native, chain: true}
    x: threads
    xscale: linear
    by: pattern
    labels: {key_farm: KF, win_mapreduce: WMR}
