# @package _global_
description: Short-lived threads replace random objects, which they inherit from dead ones.
traits:
  kind: heap
  reads_files: false

allocator: glibc
larson:
  min_size: 8
  max_size: 1000
  objects: 5000
  replacements: 5000
