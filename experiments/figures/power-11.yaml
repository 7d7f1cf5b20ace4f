description: Protocol identification over a day.

# The paper's traffic is not available. A built-in day peaks above what blocking can take.
set: {workload: protocol, rate: trace, trace.peak: 1.8x}

variants:
  blocking: {wait: block}
  nonblocking: {wait: spin}
  automatic: {wait: managed}
  adaptive (extra): {wait: adaptive}

scales:
  quick:
    set: {duration: 2s, managed.interval: 20ms, repeats: 3, chain: true}
  paper:
    set: {duration: 10min, managed.interval: 1s, repeats: 3, chain: false}

plots:
  - {kind: timeline, y: [throughput_per_s, power_w, nonblocking_channels], by: variant}
