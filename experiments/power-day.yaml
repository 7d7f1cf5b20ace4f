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

paper:
  citation: "Torquati et al. 2019: power-aware pipelines, on 24 cores"
  parameters:
    Traffic: {paper: "a provider's, over 24 hours", section: 4.2.1, ours: a built-in day}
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
