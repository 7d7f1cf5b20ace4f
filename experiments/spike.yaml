description: Spike detection, and what batches do to its speed and to its latency at a set rate.

set: {workload: spike, duration: 0.5s}

sweep:
  batch: [1, 32, 1024]
  rate: [1M, max]

plots:
  - {x: batch, y: throughput_per_s, where: {rate: max}, xscale: log, title: Spike detection}
  - {x: batch, y: latency_p99_us, by: rate, xscale: log, yscale: log, title: Spike detection}
