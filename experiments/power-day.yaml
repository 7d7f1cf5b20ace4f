description: The power paper's ways to wait, over a day of packets.

# The paper's traffic is not available. The built-in day is scaled, as the paper's was, to about
# the most that the machine can take. Its rate is within 10% of the peak from 16:00 to 18:00.
set: {workload: protocol, rate: trace, trace: {capacity_of: spin, peak: 0.95x}}

variants:
  blocking: {wait: block}
  nonblocking: {wait: spin}
  automatic: {wait: managed}
  adaptive (extra): {wait: adaptive}

scales:
  quick:
    set: {duration: 2s, managed.interval: 20ms, capacity: 256}  # A full channel holds minutes of the day.
  paper:
    set: {duration: 10min, managed.interval: 1s}

paper:
  citation: "Torquati et al. 2019: power-aware pipelines, on 24 cores"
  parameters:
    Traffic: {paper: "a provider's, over 24 hours", section: 4.2.1, ours: a built-in day}
    Peak:
      paper: what the machine can take
      section: 4.2.2
      key: trace.peak
      ours: of the capacity of nonblocking
    Length of the day: {paper: 24 hours, section: 4.2.1, key: duration}
    The manager's interval: {paper: 1 s, section: 4.2, key: managed.interval}
    Power for 1% more throughput:
      paper: at most 1% more
      section: 4.2
      ours: the same, by default
    Power:
      paper: RAPL counters of two sockets
      section: 4
      ours: counters, or else an estimate from CPU time
