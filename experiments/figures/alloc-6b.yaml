extends: alloc-trading
description: Throughput of the trading application with the slab allocator (FF) on each malloc.

sweep:
  allocator: [slab, slab+hoard, slab+tbb, slab+jemalloc, slab+mimalloc]

plots:
  - x: workers
    xscale: linear
    by: allocator
    labels:
      slab: FF+std
      slab+hoard: FF+Hoard
      slab+tbb: FF+TBB
      slab+jemalloc: FF+jemalloc
      slab+mimalloc: FF+mimalloc (extra)

claims:
  1:
    text: The slab allocator on Hoard beats glibc's malloc alone.
    paper: 16% faster
    cores: 24
    predict: false  # The model does not see contention.
    set: {workers: 19}
    premises:
      - {text: Many workers contend for the malloc., cores: 24}
    tests:
      - {of: {allocator: slab+hoard}, above: {allocator: glibc}}
    reduced:
      set: {workers: 1, chain: true, tuples: null, duration: 0.8s, capacity: 32}  # To take turns.
      tests:
        - {of: {allocator: slab+hoard}, above: {allocator: glibc}}
        - of: {allocator: slab+hoard}
          above: {allocator: glibc}
          set: {algotrader.fit_points: 4, capacity: 1024}
  2:
    text: On jemalloc and on TBB it also slows down past their peaks, but less than they do alone.
    paper: peaks at 16 and 17 workers
    cores: 24
    predict: false  # The model does not see contention.
    set: {workers: 19}
    premises:
      - {text: Many workers contend for the malloc., cores: 24}
    tests:
      - {of: {allocator: slab+jemalloc}, below: {allocator: slab+jemalloc, workers: 16}}
      - {of: {allocator: slab+tbb}, below: {allocator: slab+tbb, workers: 17}}
      - of: {allocator: slab+jemalloc, over: {workers: 16}}
        above: {allocator: jemalloc, over: {workers: 16}}
      - of: {allocator: slab+tbb, over: {workers: 17}}
        above: {allocator: tbb, over: {workers: 17}}

paper:
  caption: >-
    In the paper, the slab allocator does best on Hoard. On jemalloc and TBB it still loses speed
    past their peaks, but more slowly.
  values:
    - name: FF+Hoard over std
      section: 5.3
      value: 1.16
      claim: 1
      ours: {of: {allocator: slab+hoard}, over: {allocator: glibc}}
