extends: alloc-trading
description: Each allocator's best throughput in the trading application, and the workers it takes.

# The points of alloc-6a, of alloc-6b and of wrap_static in alloc-5b, whose trials it shares.
sweep:
  allocator: [glibc, hoard, tbb, jemalloc, mimalloc,
              slab, slab+hoard, slab+tbb, slab+jemalloc, slab+mimalloc, static]

plots:
  - kind: bar
    x: allocator
    y: throughput_per_s
    best: workers
    annotate: workers
    labels:
      glibc: std
      hoard: Hoard
      tbb: TBB
      mimalloc: mimalloc (extra)
      slab: FF+std
      slab+hoard: FF+Hoard
      slab+tbb: FF+TBB
      slab+jemalloc: FF+jemalloc
      slab+mimalloc: FF+mimalloc (extra)

claims:
  1:
    text: The slab allocator on Hoard is the best dynamic choice, though slower than preallocating.
    paper: 11% below static
    cores: 24
    predict: false  # The model does not see contention.
    premises:
      - {text: Many workers contend for the malloc., cores: 24}
    tests:
      - of: {allocator: slab+hoard, best: workers}
        above:
          allocator: [glibc, hoard, tbb, jemalloc, slab, slab+tbb, slab+jemalloc]
          best: workers
      - of: {allocator: slab+hoard, best: workers}
        below: {allocator: static, best: workers}

paper:
  caption: >-
    The best points of the two figures before, beside the version that never allocates. The number
    on a bar is its workers.
  values:
    - name: FF+Hoard over static
      section: 5.3
      value: 0.89
      ours: {of: {allocator: slab+hoard, best: workers}, over: {allocator: static, best: workers}}
