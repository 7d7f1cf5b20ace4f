description: CPU utilisation of a pipeline at three rates.

set: {workload: pipeline}
sweep: {rate: [100, 1k, 100k]}

variants:
  nonblocking: {wait: spin, pacing: spin}
  blocking: {wait: block}
  backoff-2l: {wait: backoff2}
  backoff-3l: {wait: backoff3}
  adaptive (extra): {wait: adaptive}

scales:
  quick:
    set: {duration: 0.3s, workers: 1, chain: true}
  paper:
    set: {duration: 30s, workers: 24, chain: false}

plots:
  - {x: rate, y: cpu_share, by: variant, kind: bar}
