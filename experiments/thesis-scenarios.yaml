description: The thesis' seven scenarios of pools, small vectors and mallocs, on a stand-in for LSU3shell.

# The thesis' chapter 2 had already gone back to buffers of exact size.
set:
  workload: shell_model
  shell_model.exact_buffers: true

sweep:
  shell_model.dataset: [A, B, C, D]

variants:
  S1 glibc: {allocator: glibc}
  S2 tbbmalloc: {allocator: tbb}
  S3 tcmalloc: {allocator: tcmalloc}
  S4 pools: {allocator: glibc, shell_model.pool: true}
  S5 small vectors: {allocator: glibc, shell_model.small_vector: true}
  S6 both: {allocator: glibc, shell_model.pool: true, shell_model.small_vector: true}
  S7 both, tcmalloc: {allocator: tcmalloc, shell_model.pool: true, shell_model.small_vector: true}

scales:
  quick:
    set: {workers: 2, shell_model.scale: 0.5}
  paper:
    set: {workers: 16, shell_model.scale: 100}
