extends: thesis-runs
description: The thesis' seven scenarios of pools, small vectors and mallocs, on shell_model.

variants:
  S1 glibc: {allocator: glibc}
  S2 tbbmalloc: {allocator: tbb}
  S3 tcmalloc: {allocator: tcmalloc}
  S4 pools: {allocator: glibc, shell_model.pool: true}
  S5 small vectors: {allocator: glibc, shell_model.small_vector: true}
  S6 both: {allocator: glibc, shell_model.pool: true, shell_model.small_vector: true}
  S7 both, tcmalloc: {allocator: tcmalloc, shell_model.pool: true, shell_model.small_vector: true}

scales:
  quick:  # The datasets differ only in size, so the smallest and the largest stand for all.
    sweep: {shell_model.dataset: [A, D]}
  paper:
    sweep: {shell_model.dataset: [A, B, C, D]}
