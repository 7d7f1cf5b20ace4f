description: The power paper's ways to wait, over a day of packets.

# The paper's traffic is not available. The built-in day peaks above what blocking can take.
set: {workload: protocol, rate: trace}

variants:
  blocking: {wait: block}
  nonblocking: {wait: spin}
  automatic: {wait: managed}
  adaptive (extra): {wait: adaptive}

scales:
  quick:
    set: {duration: 2s, managed.interval: 20ms, repeats: 4}
  paper:
    set: {duration: 10min, managed.interval: 1s}
