description: What blocking costs a scanner, against its service time.

set: {workload: signatures}
sweep: {signatures.service_time: [19us, 23us, 26us]}

variants:
  blocking: {wait: block}
  nonblocking: {wait: spin}
  adaptive (extra): {wait: adaptive}

scales:
  quick:
    # A short queue leaves room for turns.
    set: {duration: 0.25s, repeats: 20, workers: 1, chain: true, capacity: 16}
    prediction:
      set: {predict.cores: 24, workers: 21, chain: false, capacity: 256, repeats: 3, turn: none}
      variants:
        nonblocking: {wait: spin}
    with_cores:
      8: {set: {workers: 5, chain: false}}
      24: {set: {workers: 21}}
  paper:
    set: {duration: 10s, workers: 21, chain: false}  # 24 threads.

plots:
  - x: signatures.service_time
    y: throughput_per_s
    by: variant
    relative_to: blocking
    kind: bar
    xlabel: Service time
  - title: Predicted with 21 workers (extra)
    x: signatures.service_time
    y: throughput_per_s
    by: variant
    kind: bar
    xlabel: Service time

claims:
  1:
    text: Nonblocking's lead over blocking falls as the service time grows.
    paper: 24.23%, 15.3% and 5.15% at 19, 23 and 26 µs a packet
    cores: 24
    predict: false  # The model does not see what waking costs.
    marks: [stand-in]
    set: {workers: 21, chain: false}
    tests:
      - of: {variant: nonblocking, signatures.service_time: 23us, over: {variant: blocking}}
        below: {variant: nonblocking, signatures.service_time: 19us, over: {variant: blocking}}
      - of: {variant: nonblocking, signatures.service_time: 26us, over: {variant: blocking}}
        below: {variant: nonblocking, signatures.service_time: 23us, over: {variant: blocking}}
      - {of: nonblocking, above: blocking, set: {signatures.service_time: 19us}}
    reduced:
      set: {workers: 1, chain: true}

paper:
  citation: "Torquati et al. 2019: power-aware pipelines, on 24 cores"
  caption: >-
    The longer a packet takes, the less a sleep and a wake weigh. We take the paper's gaps to be
    above blocking.
  parameters:
    Service time:
      paper: 19, 23 and 26 µs a packet
      section: Table 1
      key: signatures.service_time
    Signatures:
      paper: 2,000, 45,000 and 90,000 of ClamAV's
      section: 4.2.3
      key: signatures.count
      ours: made up
    Threads: {paper: 24, section: 4.2.2, key: workers, ours: "source, emitter and sink come on top"}
  values:
    - name: Nonblocking over blocking, at 19 µs
      section: Table 1
      value: 1.2423
      claim: 1
      ours: {of: nonblocking, over: blocking, set: {signatures.service_time: 19us}}
    - name: Nonblocking over blocking, at 23 µs
      section: Table 1
      value: 1.153
      claim: 1
      ours: {of: nonblocking, over: blocking, set: {signatures.service_time: 23us}}
    - name: Nonblocking over blocking, at 26 µs
      section: Table 1
      value: 1.0515
      claim: 1
      ours: {of: nonblocking, over: blocking, set: {signatures.service_time: 26us}}
