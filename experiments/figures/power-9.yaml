description: Throughput and power of a ring whose stages each work for 1,000 cycles.

set: {workload: ring, ring.cycles: 1000}

variants:
  nonblocking: {wait: spin}
  blocking: {wait: block}
  backoff-2l: {wait: backoff2}
  adaptive (extra): {wait: adaptive}

scales:
  quick:
    set: {duration: 0.2s}
    sweep: {workers: [1, 3, 7]}
  paper:
    set: {duration: 10s}
    sweep: {workers: [1, 3, 6, 9, 12, 15, 18, 21, 23]}

plots:
  - {x: workers, y: hops_per_s, by: variant, xlabel: Stages, xscale: linear}
  - {x: workers, y: power_w, by: variant, xlabel: Stages, xscale: linear}
