# @package _global_
description: One producer allocates blocks of objects, and the workers free them.
traits:
  kind: heap
  reads_files: false

allocator: glibc
consume:
  size: 8
  objects: 6000
