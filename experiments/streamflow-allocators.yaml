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

paper:
  citation: "Schneider et al. 2006: the Streamflow allocator, on up to 8 threads"
  parameters:
    Threads: {paper: up to 8, section: 4.2.2, key: workers}
    Allocators:
      paper: Streamflow, glibc, Hoard, Michael's and tcmalloc, of 2006
      section: 4.2.2
      ours: our own on Streamflow's design, and today's mallocs without Michael's
