description: Latency and power of a nonblocking pipeline, against the rate.

set: {workload: pipeline, wait: spin, pacing: spin}

scales:
  quick:
    set: {duration: 0.3s, chain: true}
    sweep: {rate: [100, 1k, 100k], workers: [1, 3]}
  paper:
    set: {duration: 30s, chain: false}
    sweep: {rate: [10, 100, 1k, 10k, 100k], workers: [3, 24]}

plots:
  - {x: rate, y: hop_latency_us, by: workers, xscale: log}
  - {x: rate, y: power_w, by: workers, xscale: log}
