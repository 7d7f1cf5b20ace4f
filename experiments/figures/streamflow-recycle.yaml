description: Time to allocate and free objects that never leave their thread.

set:
  workload: recycle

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
    set: {recycle.rounds: 4000}
    sweep: {workers: [1, 2, 4]}
  paper:
    set: {recycle.rounds: 10k}  # The paper's 10^7 objects for each thread.
    sweep: {workers: [1, 2, 3, 4, 5, 6, 7, 8]}

plots:
  - {x: workers, by: variant, y: wall_s, yscale: log, xlabel: Threads}
