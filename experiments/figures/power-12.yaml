description: Scanning for 2,000 signatures over a day.

# The paper's traffic is not available. A built-in day peaks above what blocking can take.
set: {workload: signatures, signatures.count: 2000, rate: trace, trace.peak: 1.5x}

variants:
  blocking: {wait: block}
  nonblocking: {wait: spin}
  automatic: {wait: managed}
  adaptive (extra): {wait: adaptive}

scales:
  quick:
    set: {duration: 2s, managed.interval: 20ms, repeats: 3, workers: 1}
  paper:
    set: {duration: 10min, managed.interval: 1s, repeats: 3, workers: 22}

plots:
  - {kind: timeline, y: [throughput_per_s, power_w, nonblocking_channels], by: variant}
