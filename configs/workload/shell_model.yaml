# @package _global_
description: A stand-in for LSU3shell. Threads compute the blocks of a matrix, with many small allocations.
traits:
  kind: heap
  reads_files: false
  counts: blocks
  stand_in_for: LSU3shell

allocator: glibc
shell_model:
  dataset: A
  scale: 1
  pool: false
  shared_pool: false
  small_vector: false
  exact_buffers: false
