description: The Yahoo benchmark as the WindFlow paper runs it, a tuple at a time and unchained.

set: {workload: ysb, keys: 100, pattern: key_farm, chain: false, batch: 1, capacity: 4096}
sweep: {workers: [1, 2]}  # On a small machine. Each value costs a JVM's start for every repeat.
link: {sources: workers}

variants:
  KF: {}
  KF, chained: {chain: true}  # With one worker, it has as many threads as Flink and Storm.
  KF, batched and chained (extra): {chain: true, batch: 1024, capacity: 64}

with_jvm:
  variants:
    Flink: {runtime: flink}
    Storm: {runtime: storm}

# Unchained, n sources and n workers take 4n + 2 threads. Flink and Storm take 2n.
scales:
  quick:
    set: {duration: 0.5s}
    with_cores:
      8: {sweep: {workers: [1, 2, 4]}}
      24: {sweep: {workers: [1, 2, 3, 5]}}
      64: {sweep: {workers: [1, 4, 8, 15]}}
      256: {sweep: {workers: [1, 8, 16, 32, 63]}}
    with_jvm:
      set: {repeats: 3}
  paper:
    set: {duration: 10s}
    sweep: {workers: [1, 2, 4, 8, 16, 32, 48, 63]}

paper:
  citation: "Mencagli et al. 2019: WindFlow's window patterns, on 64 cores"
  parameters:
    Campaigns: {paper: 100, section: VI-C, key: keys}
    Window: {paper: "10 s, tumbling", section: VI-C, ours: "the same, in event time"}
    Threads:
      paper: up to 256, on 64 cores
      section: VI-C
      key: workers
      ours: each with a source of its own
