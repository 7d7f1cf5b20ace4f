description: Throughput and power of protocol identification at a low and a high rate.

# The paper does not name this application; we take that of its figure 11.
set: {workload: protocol}
sweep: {rate: [350k, 1M, max]}  # Flat out is an extra, for machines where 1M is still low.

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
  - {x: rate, y: throughput_per_s, by: variant, kind: bar, labels: {max: flat out (extra)}}
  - {x: rate, y: power_w, by: variant, kind: bar, labels: {max: flat out (extra)}}

claims:
  1:
    text: At 350,000 packets a second, blocking is as fast as nonblocking and draws less power.
    paper: almost the same throughput, and clearly fewer watts
    cores: 3
    marks: [stand-in]
    set: {rate: 350k, chain: false}
    tests:
      - {of: blocking, near: nonblocking}
      - {of: blocking, below: nonblocking, metric: power_w}
    reduced:
      set: {chain: true}
  2:
    text: At a million packets a second, nonblocking is faster and draws about the same power.
    paper: higher throughput, and comparable watts
    cores: 3
    marks: [stand-in]
    set: {rate: 1M, chain: false}
    tests:
      # Two policies that both keep the rate still differ by how fast the last packet arrives.
      - {of: nonblocking, above: blocking, by: 1.01}
      # Half of the 11% that blocking saves at most in this application, by the paper's figure 11.
      - {of: nonblocking, near: blocking, within: 5%, metric: power_w}
    reduced:
      set: {chain: true}
