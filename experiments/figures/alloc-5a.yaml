description: Rate at which a farm multicasts 64-byte tokens, under a wrapper or a shared_ptr.

set:
  workload: multicast
  chain: true  # The one message that the generator makes is the one that is multicast.
  batch: 1
  rate: max
  wait: spin  # Workers that sleep would cost a wake-up for each token, far more than the sharing.

variants:
  wrap-std: {ownership: wrapper, allocator: glibc}
  shp-std: {ownership: shared_ptr, allocator: glibc}
  shp-static: {ownership: shared_ptr, allocator: static}

# The static allocator must know the stream's length, so all series send the same tuples.
scales:
  quick:
    set: {workers: 4, capacity: 4096, tuples: 500k}
    sweep: {multicast.group: [1, 2, 4]}
  paper:
    set: {workers: 24, capacity: 264k, tuples: 10M, repeats: 20}
    sweep: {multicast.group: [1, 2, 4, 8, 12, 16, 20, 24]}

plots:
  - {x: multicast.group, y: throughput_per_s, by: variant, xlabel: Multicast group size, xscale: linear}
