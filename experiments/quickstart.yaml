description: What do workers, allocators and the input rate do to speed, power and memory?

set:
  workload: sum
  batch: 1  # One allocation per tuple, which is where allocators differ.
  capacity: 4096
  keys: 100  # Few enough that the windows fill at once.
  duration: 0.2s

sweep:
  workers: [1, 2]
  allocator: [installed, slab]
  rate: [10k, 1M, max]

plots:
  - {x: workers, y: throughput_per_s, by: allocator, where: {rate: max}}
  - {x: rate, y: power_w, by: allocator}
  - {x: workers, y: added_rss_bytes, by: allocator, where: {rate: max}, kind: bar, name: memory}
  - {x: rate, y: latency_p99_us, by: allocator}
