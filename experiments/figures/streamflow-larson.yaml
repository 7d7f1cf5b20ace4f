description: Throughput of a server whose threads free what dead ones allocated.

set:
  workload: larson

variants:
  Streamflow, headers: {allocator: streamflow, streamflow.variant: headers}
  Streamflow, no headers: {allocator: streamflow, streamflow.variant: headerless}
  Streamflow, superpages: {allocator: streamflow, streamflow.variant: superpages}
  glibc: {allocator: glibc}
  Hoard: {allocator: hoard}
  tcmalloc: {allocator: tcmalloc}
  mimalloc (extra): {allocator: mimalloc}

scales:
  quick:
    set: {duration: 0.2s}
    sweep: {workers: [1, 2, 4]}
  paper:
    set: {duration: 5s}
    sweep: {workers: [1, 2, 3, 4, 5, 6, 7, 8]}

plots:
  - {x: workers, by: variant, y: throughput_per_s, xlabel: Threads}
