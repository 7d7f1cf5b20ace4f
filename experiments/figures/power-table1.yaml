description: What blocking costs a scanner, against the signatures that set its service time.

set: {workload: signatures}
sweep: {signatures.count: [2000, 45k, 90k]}

variants:
  blocking: {wait: block}
  nonblocking: {wait: spin}
  adaptive (extra): {wait: adaptive}

scales:
  quick:
    set: {duration: 0.3s, workers: 1, repeats: 3}
  paper:
    set: {duration: 10s, workers: 22}

plots:
  - {x: signatures.count, y: throughput_per_s, by: variant, kind: bar, xlabel: Signatures}
