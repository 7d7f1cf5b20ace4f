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
    predict: false  # The model does not see what waking costs.
    marks: [stand-in]
    set: {workers: 21, chain: false}
    premises:
      - text: A worker takes 19 to 26 µs for a packet.
        unmet: No key sets that time, and our matcher is many times faster.
    tests:
      - of: {variant: nonblocking, signatures.count: 45k, over: {variant: blocking}}
        below: {variant: nonblocking, signatures.count: 2000, over: {variant: blocking}}
      - of: {variant: nonblocking, signatures.count: 90k, over: {variant: blocking}}
        below: {variant: nonblocking, signatures.count: 45k, over: {variant: blocking}}
      - {of: nonblocking, above: blocking, set: {signatures.count: 2000}}
    reduced:
      set: {workers: 1, chain: true}

paper:
  citation: "Torquati et al. 2019: power-aware pipelines, on 24 cores"
  caption: >-
    The paper's table goes by service time. We take its three rows to be its three sets of
    signatures, and its gaps to be above blocking.
  parameters:
    Service time:
      paper: 19, 23 and 26 µs a packet
      section: Table 1
      ours: far shorter, and no key sets it
    Signatures:
      paper: 2,000, 45,000 and 90,000 of ClamAV's
      section: 4.2.3
      key: signatures.count
      ours: made up
    Threads: {paper: 24, section: 4.2.2, key: workers, ours: "source, emitter and sink come on top"}
  values:
    - name: Nonblocking over blocking, at 19 µs; ours with 2000 signatures
      section: Table 1
      value: 1.2423
      claim: 1
      ours: {of: nonblocking, over: blocking, set: {signatures.count: 2000}}
    - name: Nonblocking over blocking, at 23 µs; ours with 45k signatures
      section: Table 1
      value: 1.153
      claim: 1
      ours: {of: nonblocking, over: blocking, set: {signatures.count: 45k}}
    - name: Nonblocking over blocking, at 26 µs; ours with 90k signatures
      section: Table 1
      value: 1.0515
      claim: 1
      ours: {of: nonblocking, over: blocking, set: {signatures.count: 90k}}
