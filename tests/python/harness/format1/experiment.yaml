set:
  workload: sum
  pattern: win_farm
  sources: 1
  ordered: true
  chain: true
  pin: compact
  window.length: 20
  window.slide: 5
  aggregate: sum
  evaluation: auto
  keys: 4
  skew: 0.0
  ownership: wrapper
  wait: adaptive
  batch: 1
  capacity: 64
  rate: max
  tuples: 2000
  warmup: 0.0
  repeats: 1
  seed: 1
sweep:
  workers:
  - 1
  - 2
  allocator:
  - slab
  - hoard
