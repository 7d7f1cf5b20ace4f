extends: alloc-trading
description: Throughput of the trading application under general-purpose mallocs.

sweep:
  allocator: [glibc, hoard, tbb, jemalloc, mimalloc]

plots:
  - x: workers
    xscale: linear
    by: allocator
    labels: {glibc: std, hoard: Hoard, tbb: TBB, mimalloc: mimalloc (extra)}

claims:
  1:
    text: jemalloc beats glibc's malloc up to 16 workers, and TBB's up to 17.
    paper: 10% faster
    cores: 22
    predict: false  # The model does not see contention.
    premises:
      - {text: Many workers contend for the malloc., cores: 22}
    tests:
      - {of: {allocator: jemalloc}, above: {allocator: glibc}, set: {workers: [8, 16]}}
      - {of: {allocator: tbb}, above: {allocator: glibc}, set: {workers: [8, 17]}}
    reduced:
      set: {workers: 1, chain: true, tuples: null, duration: 0.8s, capacity: 32}  # To take turns.
      tests:
        - {of: {allocator: [jemalloc, tbb]}, above: {allocator: glibc}}
        - of: {allocator: [jemalloc, tbb]}
          above: {allocator: glibc}
          set: {algotrader.fit_points: 4, capacity: 1024}
  2:
    text: With more workers than that, both slow down.
    paper: peaks at 16 and 17 workers
    cores: 24
    predict: false  # The model does not see contention.
    premises:
      - {text: Many workers contend for the malloc., cores: 24}
    tests:
      - {of: {workers: 19}, below: {workers: 16}, set: {allocator: jemalloc}}
      - {of: {workers: 19}, below: {workers: 17}, set: {allocator: tbb}}
  3:
    text: Hoard still gains up to 19 workers, and there beats glibc's malloc.
    paper: 6% faster
    cores: 24
    predict: false  # The model does not see contention.
    premises:
      - {text: Many workers contend for the malloc., cores: 24}
    tests:
      - {of: {workers: 19}, above: {workers: 17}, set: {allocator: hoard}}
      - {of: {allocator: hoard}, above: {allocator: glibc}, set: {workers: 19}}

paper:
  caption: >-
    In the paper, jemalloc and TBB lead until they peak, and only Hoard gains all the way to 19
    workers.
  values:
    - name: jemalloc over std, up to its peak
      section: 5.3
      value: 1.10
      qualifier: about
      claim: 1
      ours: {of: {allocator: jemalloc}, over: {allocator: glibc}}
    - name: TBB over std, up to its peak
      section: 5.3
      value: 1.10
      qualifier: about
      claim: 1
      ours: {of: {allocator: tbb}, over: {allocator: glibc}}
    - name: Hoard over std, with 19 workers
      section: 5.3
      value: 1.06
      ours: {of: {allocator: hoard}, over: {allocator: glibc}, set: {workers: 19}}
    - {name: Peak of jemalloc, section: 5.3, value: 16, unit: workers}
    - {name: Peak of TBB, section: 5.3, value: 17, unit: workers}
