# @package _global_
description: Each thread allocates objects of random sizes, and frees them all, in rounds.
traits:
  kind: heap
  reads_files: false

allocator: glibc
recycle:
  min_size: 8
  max_size: 256
  objects: 1000
