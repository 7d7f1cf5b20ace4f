extends: alloc-trading
description: Peak memory of the trading application, on a stand-in for the paper's NASDAQ day.

# The day's quotes are not available, so generated ones follow a built-in daily curve.
# With fewer symbols, the input would outweigh the windows.
set:
  keys: 2836
  time_step: 1us
  rate: trace
  trace.capacity_of: spin

sweep:
  allocator: [glibc, hoard, tbb, jemalloc, mimalloc,
              slab, slab+hoard, slab+tbb, slab+jemalloc, slab+mimalloc]

scales:
  quick:
    # Filling the windows takes most of a trial, and memory varies little between trials.
    # So short a day has no time to catch up after a stall, hence the lower peak.
    set: {workers: 1, duration: 0.5s, trace.peak: 0.5x, repeats: 3}
    with_cores:
      8:
        set: {workers: 3}
      13:
        set: {workers: 8}
  paper:
    set: {workers: 8, duration: 1min, trace.peak: 0.9x}  # Too much for 7 workers.

plots:
  - title: Generated quotes on a daily curve (stand-in)
    kind: bar
    x: allocator
    y: peak_rss_bytes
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
    text: All eight allocators take a similar amount of memory.
    paper: the most is 1.37 times the least; FF adds 6-23%
    cores: 13
    marks: [stand-in]
    set: {workers: 8}
    # Every pair. The paper calls a spread of 37% minimal, so the tolerance must admit that.
    tests:
      - of: {allocator: hoard}
        near: {allocator: glibc}
        metric: peak_rss_bytes
        within: 40%
      - of: {allocator: tbb}
        near: {allocator: [glibc, hoard]}
        metric: peak_rss_bytes
        within: 40%
      - of: {allocator: jemalloc}
        near: {allocator: [glibc, hoard, tbb]}
        metric: peak_rss_bytes
        within: 40%
      - of: {allocator: slab}
        near: {allocator: [glibc, hoard, tbb, jemalloc]}
        metric: peak_rss_bytes
        within: 40%
      - of: {allocator: slab+hoard}
        near: {allocator: [glibc, hoard, tbb, jemalloc, slab]}
        metric: peak_rss_bytes
        within: 40%
      - of: {allocator: slab+tbb}
        near: {allocator: [glibc, hoard, tbb, jemalloc, slab, slab+hoard]}
        metric: peak_rss_bytes
        within: 40%
      - of: {allocator: slab+jemalloc}
        near: {allocator: [glibc, hoard, tbb, jemalloc, slab, slab+hoard, slab+tbb]}
        metric: peak_rss_bytes
        within: 40%
    reduced:
      set: {workers: 1, chain: true}
