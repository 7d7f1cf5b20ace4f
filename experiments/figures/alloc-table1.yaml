description: Peak memory of the trading application, on a stand-in for the paper's NASDAQ day.

# The day's quotes are not available, so generated ones arrive at a fixed rate.
set:
  workload: algotrader
  pattern: win_farm
  window: {length: 1000, slide: 25}
  chain: false
  batch: 1
  external_allocator: malloc
  ownership: wrapper
  workers: 8

sweep:
  allocator: [glibc, hoard, tbb, jemalloc, slab, slab+hoard, slab+tbb, slab+jemalloc]

scales:
  quick:
    set: {keys: 28, time_step: 100us, capacity: 4096, rate: 15k, duration: 0.4s}
  paper:
    set: {keys: 2836, capacity: 264k, rate: 200k, duration: 30s, repeats: 20}

plots:
  - title: Generated quotes at a fixed rate (stand-in)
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
