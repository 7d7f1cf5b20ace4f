description: Throughput and power of protocol identification at a low and a high rate.

# The paper does not name this application; we take that of its figure 11.
set: {workload: protocol}
sweep: {rate: [350k, 1M, max]}  # Flat out is the high rate on machines where 1M is still low.

variants:
  blocking: {wait: block}
  nonblocking: {wait: spin}
  adaptive (extra): {wait: adaptive}

scales:
  quick:
    set: {duration: 0.2s, chain: true}
    with_cores:
      3: {set: {chain: false}}
  paper:
    set: {duration: 30s, chain: false}

plots:
  - {x: rate, y: throughput_per_s, by: variant, kind: bar, labels: {max: flat out}}
  - {x: rate, y: power_w, by: variant, kind: bar, labels: {max: flat out}}

claims:
  1:
    text: At 350,000 packets a second, blocking is as fast as nonblocking and draws less power.
    paper: almost the same throughput, and clearly fewer watts
    cores: 3
    marks: [stand-in]
    set: {rate: 350k, chain: false}
    premises:
      - text: The application could take more than this rate, and so is often idle.
        tests:
          - {of: [blocking, nonblocking], above: 350k, set: {rate: max}}
    tests:
      - {of: blocking, near: nonblocking}
      - {of: blocking, below: nonblocking, metric: power_w}
    reduced:
      set: {chain: true}
  2:
    text: When a packet is always waiting, nonblocking is faster and draws about the same power.
    paper: higher throughput and comparable watts, at about 1M packets a second
    cores: 3
    marks: [stand-in]
    set: {rate: max, chain: false}
    tests:
      - {of: nonblocking, above: blocking, by: 1.01}
      # Half of the 11% that blocking saves at most in this application, by the paper's figure 11.
      - {of: nonblocking, near: blocking, within: 5%, metric: power_w}
    reduced:
      set: {chain: true}

paper:
  citation: "Torquati et al. 2019: power-aware pipelines, on 24 cores"
  caption: >-
    The paper's opening example. With time to spare, blocking saves power and loses nothing. With
    none, it saves nothing and loses throughput.
  parameters:
    Application: {paper: "a network application, not named", section: 1, key: workload}
    Rates: {paper: "350K, and about 1M, at which packets are always waiting", section: 1, key: rate}
    Power:
      paper: RAPL counters of two sockets
      section: 4
      ours: counters, or else an estimate from CPU time
