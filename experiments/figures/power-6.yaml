description: Latency and power of a pipeline at 100 messages a second, against its stages.

set: {workload: pipeline, chain: false, rate: 100}

variants:
  blocking: {wait: block}
  backoff-2l: {wait: backoff2}
  backoff-3l: {wait: backoff3}
  adaptive (extra): {wait: adaptive}

scales:
  quick:
    set: {duration: 0.3s}
    sweep: {workers: [3, 6]}
  paper:
    set: {duration: 30s}
    sweep: {workers: [3, 6, 9, 12, 15, 18, 21, 24]}

plots:
  - {x: workers, y: hop_latency_us, by: variant, xlabel: Stages, xscale: linear, yscale: log}
  - {x: workers, y: power_w, by: variant, xlabel: Stages, xscale: linear}
