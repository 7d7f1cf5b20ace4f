description: Time to build and free trees, mostly within one thread.

set:
  workload: knary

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
    set: {knary.rounds: 100}
    sweep: {workers: [1, 2, 4]}
  paper:
    set: {knary.rounds: 2000}
    sweep: {workers: [1, 2, 3, 4, 5, 6, 7, 8]}

plots:
  - {x: workers, by: variant, y: wall_s, xlabel: Threads}
