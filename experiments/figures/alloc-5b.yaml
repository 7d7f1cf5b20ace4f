description: Throughput of the trading application under five ways to allocate and share tuples.

set:
  workload: algotrader
  pattern: win_farm
  window: {length: 1000, slide: 25}
  chain: false
  batch: 1
  external_allocator: malloc
  rate: max

variants:
  wrap_static: {ownership: wrapper, allocator: static}
  wrap_ff: {ownership: wrapper, allocator: slab}
  wrap_std: {ownership: wrapper, allocator: glibc}
  shp_std: {ownership: shared_ptr, allocator: glibc}
  cpy_ff: {ownership: copy, allocator: slab}

# The static allocator must know the stream's length, so a panel's series send the same tuples.
# The full fit can hide what allocation costs, so the second panel fits only four points.
scales:
  quick:
    # Fewer symbols fill their windows sooner. The longer step keeps as many bars in a window.
    set: {keys: 14, time_step: 200us, capacity: 4096, tuples: 10k}
    sweep: {workers: [2, 4]}  # With one worker, nothing is shared or copied.
    variants:
      light wrap_static: {ownership: wrapper, allocator: static, algotrader.fit_points: 4, tuples: 100k}
      light wrap_ff: {ownership: wrapper, allocator: slab, algotrader.fit_points: 4, tuples: 100k}
      light wrap_std: {ownership: wrapper, allocator: glibc, algotrader.fit_points: 4, tuples: 100k}
      light shp_std: {ownership: shared_ptr, allocator: glibc, algotrader.fit_points: 4, tuples: 100k}
      light cpy_ff: {ownership: copy, allocator: slab, algotrader.fit_points: 4, tuples: 100k}
  paper:
    set: {keys: 2836, capacity: 264k, tuples: 2M, repeats: 20}
    sweep: {workers: [1, 2, 4, 6, 8, 10, 12, 14, 16, 17, 18, 19]}
    variants:
      light wrap_static: {ownership: wrapper, allocator: static, algotrader.fit_points: 4, tuples: 10M}
      light wrap_ff: {ownership: wrapper, allocator: slab, algotrader.fit_points: 4, tuples: 10M}
      light wrap_std: {ownership: wrapper, allocator: glibc, algotrader.fit_points: 4, tuples: 10M}
      light shp_std: {ownership: shared_ptr, allocator: glibc, algotrader.fit_points: 4, tuples: 10M}
      light cpy_ff: {ownership: copy, allocator: slab, algotrader.fit_points: 4, tuples: 10M}

plots:
  - title: Full kernel
    where: {algotrader.fit_points: 1000}
    x: workers
    xscale: linear
    by: variant
  - title: Light kernel (extra)
    where: {algotrader.fit_points: 4}
    x: workers
    xscale: linear
    by: variant
    labels:
      light wrap_static: wrap_static
      light wrap_ff: wrap_ff
      light wrap_std: wrap_std
      light shp_std: shp_std
      light cpy_ff: cpy_ff
