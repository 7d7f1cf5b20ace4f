# @package _global_
description: Each thread builds trees, with a little work per node, and frees them.
traits:
  kind: heap
  reads_files: false

allocator: glibc
knary:
  depth: 7
  fanout: 4
  work: 10
