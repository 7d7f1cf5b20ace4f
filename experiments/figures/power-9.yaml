description: Throughput and power of a ring whose stages each work for 1,000 cycles.

set: {workload: ring, ring.cycles: 1000}

variants:
  nonblocking: {wait: spin}
  blocking: {wait: block}
  backoff-2l: {wait: backoff2}
  adaptive (extra): {wait: adaptive}

# The source, which also collects, takes one thread more than the stages.
scales:
  quick:
    set: {duration: 0.2s}
    sweep: {workers: [1, 3, 7]}
    with_cores:
      24: {sweep: {workers: [1, 3, 6, 12, 23]}}
  paper:
    set: {duration: 10s}
    sweep: {workers: [1, 3, 6, 9, 12, 15, 18, 21, 23]}

plots:
  - {x: workers, y: hops_per_s, by: variant, xlabel: Stages, xscale: linear}
  - {x: workers, y: power_w, by: variant, xlabel: Stages, xscale: linear}

claims:
  1:
    text: Nonblocking and the two-level back-off are equally fast in a ring, and blocking is slower.
    paper: the same for both, up to about 55 million messages a second
    cores: 24
    set: {workers: [3, 12, 23]}
    tests:
      - {of: backoff-2l, near: nonblocking, metric: hops_per_s}
      - {of: blocking, below: [nonblocking, backoff-2l], metric: hops_per_s}
    reduced:
      set: {workers: 1}

paper:
  citation: "Torquati et al. 2019: power-aware pipelines, on 24 cores"
  caption: >-
    In the paper nonblocking and backoff-2l have the same throughput, and blocking the lowest.
  parameters:
    Work of a stage: {paper: "1,000 cycles", section: 4.1, key: ring.cycles}
    Stages: {paper: not in the text, section: 4.1, key: workers}
    Power:
      paper: RAPL counters of two sockets
      section: 4
      ours: counters, or else an estimate from CPU time
  values:
    - name: Messages of nonblocking and backoff-2l, at their peak
      section: 4.1
      value: 55M
      qualifier: about
      unit: a second
      claim: 1
      ours: {of: [nonblocking, backoff-2l], metric: hops_per_s}
