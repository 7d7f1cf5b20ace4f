description: What blocking costs a scanner, against the signatures that set its service time.

set: {workload: signatures}
sweep: {signatures.count: [2000, 45k, 90k]}

variants:
  blocking: {wait: block}
  nonblocking: {wait: spin}
  adaptive (extra): {wait: adaptive}

scales:
  quick:
    set: {duration: 0.25s, workers: 1, chain: true}
    with_cores:
      8: {set: {workers: 5, chain: false}}
      24: {set: {workers: 21}}
  paper:
    set: {duration: 10s, workers: 21, chain: false}  # 24 threads.

plots:
  - x: signatures.count
    y: throughput_per_s
    by: variant
    relative_to: blocking
    kind: bar
    xlabel: Signatures

claims:
  1:
    text: Nonblocking's lead over blocking falls as the service time grows.
    paper: 24.23%, 15.3% and 5.15% at 19, 23 and 26 µs a packet
    cores: 24
    marks: [stand-in]
    absent: Our matcher is too fast to show whether the lead is marginal beyond 26 µs a packet.
    set: {workers: 21, chain: false}
    tests:
      - of: {variant: nonblocking, signatures.count: 45k, over: {variant: blocking}}
        below: {variant: nonblocking, signatures.count: 2000, over: {variant: blocking}}
      - of: {variant: nonblocking, signatures.count: 90k, over: {variant: blocking}}
        below: {variant: nonblocking, signatures.count: 45k, over: {variant: blocking}}
      - {of: nonblocking, above: blocking, set: {signatures.count: 2000}}
    reduced:
      set: {workers: 1, chain: true}
