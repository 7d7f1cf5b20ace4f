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
    premises:
      - text: The workers sustain the peak of the day.
        tests:
          - of: {allocator: [glibc, hoard, tbb, jemalloc, slab, slab+hoard, slab+tbb, slab+jemalloc]}
            below: 1%
            metric: dropped_tuples
            per: tuples_in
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

paper:
  caption: >-
    The paper's table gives megabytes in the steady state, and calls their differences minimal. Its
    input is not ours, so each is set against std.
  parameters:
    Input:
      paper: about 50M quotes of a NASDAQ day, 50 times as fast
      section: 5.3
      ours: generated quotes on a daily curve
    Workers: {paper: "8, the fewest that sustain the peak", section: 5.3, key: workers}
    Rate: {paper: that of the day, section: 5.3, key: trace.peak}
    Memory: {paper: in the steady state, section: 5.3, ours: the peak of the process}
  values:
    - name: Hoard over std, in MB
      section: Table 1
      value: 2524 / 2498
      claim: 1
      ours: {of: {allocator: hoard}, over: {allocator: glibc}, metric: peak_rss_bytes}
    - name: TBB over std, in MB
      section: Table 1
      value: 2253 / 2498
      claim: 1
      ours: {of: {allocator: tbb}, over: {allocator: glibc}, metric: peak_rss_bytes}
    - name: jemalloc over std, in MB
      section: Table 1
      value: 2320 / 2498
      claim: 1
      ours: {of: {allocator: jemalloc}, over: {allocator: glibc}, metric: peak_rss_bytes}
    - name: FF+std over std, in MB
      section: Table 1
      value: 2643 / 2498
      claim: 1
      ours: {of: {allocator: slab}, over: {allocator: glibc}, metric: peak_rss_bytes}
    - name: FF+Hoard over std, in MB
      section: Table 1
      value: 3093 / 2498
      claim: 1
      ours: {of: {allocator: slab+hoard}, over: {allocator: glibc}, metric: peak_rss_bytes}
    - name: FF+TBB over std, in MB
      section: Table 1
      value: 2390 / 2498
      claim: 1
      ours: {of: {allocator: slab+tbb}, over: {allocator: glibc}, metric: peak_rss_bytes}
    - name: FF+jemalloc over std, in MB
      section: Table 1
      value: 2480 / 2498
      claim: 1
      ours: {of: {allocator: slab+jemalloc}, over: {allocator: glibc}, metric: peak_rss_bytes}
