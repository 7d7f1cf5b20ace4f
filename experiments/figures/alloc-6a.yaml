description: Throughput of the trading application under general-purpose mallocs.

set:
  workload: algotrader
  pattern: win_farm
  window: {length: 1000, slide: 25}
  chain: false
  batch: 1
  external_allocator: malloc
  ownership: wrapper
  rate: max

sweep:
  allocator: [glibc, hoard, tbb, jemalloc]

# The same tuples as in alloc-5b and alloc-7, whose static allocator needs their number.
scales:
  quick:
    # Fewer symbols fill their windows sooner. The longer step keeps as many bars in a window.
    set: {keys: 14, time_step: 200us, capacity: 4096, tuples: 10k}
    sweep: {workers: [1, 2, 4]}
  paper:
    set: {keys: 2836, capacity: 264k, tuples: 2M, repeats: 20}
    sweep: {workers: [1, 2, 4, 6, 8, 10, 12, 14, 16, 17, 18, 19]}

plots:
  - x: workers
    xscale: linear
    by: allocator
    labels:  # Also those of alloc-6b.
      glibc: std
      hoard: Hoard
      tbb: TBB
      slab: FF+std
      slab+hoard: FF+Hoard
      slab+tbb: FF+TBB
      slab+jemalloc: FF+jemalloc
