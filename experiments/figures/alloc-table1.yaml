description: Peak memory of the trading application, on a stand-in for the paper's NASDAQ day.

# The day's quotes are not available, so generated ones follow a built-in daily curve.
set:
  workload: algotrader
  pattern: win_farm
  window: {length: 1000, slide: 25}
  chain: false
  batch: 1
  external_allocator: malloc
  ownership: wrapper
  workers: 8
  rate: trace

sweep:
  allocator: [glibc, hoard, tbb, jemalloc, slab, slab+hoard, slab+tbb, slab+jemalloc]

scales:
  quick:
    set: {keys: 28, time_step: 100us, capacity: 4096, trace.peak: 15k, duration: 0.5s}
  paper:
    set: {keys: 2836, capacity: 264k, trace: {peak: 0.9x, capacity_of: adaptive}, duration: 1min}

plots:
  - title: Generated quotes on a daily curve (stand-in)
    kind: bar
    x: allocator
    y: peak_rss_bytes
    labels:
      glibc: std
      hoard: Hoard
      tbb: TBB
      slab: FF+std
      slab+hoard: FF+Hoard
      slab+tbb: FF+TBB
      slab+jemalloc: FF+jemalloc
