description: The allocators and thread counts that the streamflow figures share, here on recycle.

set:
  workload: recycle

# The paper's "Streamflow" has all its locality optimisations, so claims name the superpages.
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
    sweep: {workers: [1, 2, 4]}
    with_cores:
      8:
        sweep: {workers: [1, 2, 4, 8]}
  paper:
    sweep: {workers: [1, 2, 3, 4, 5, 6, 7, 8]}
