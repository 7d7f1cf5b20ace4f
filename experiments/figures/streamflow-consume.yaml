description: Time for consumers to free the objects of one producer.

set:
  workload: consume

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
    set: {consume.rounds: 300}
    sweep: {workers: [1, 2, 4]}
  paper:
    set: {consume.rounds: 5000}
    sweep: {workers: [1, 2, 3, 4, 5, 6, 7, 8]}

plots:
  - {x: workers, by: variant, y: wall_s, yscale: log, xlabel: Consumers}
