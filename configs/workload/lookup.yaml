# @package _global_
description: Threads look up 18-byte keys in a hash table that they share, and seldom add to it.
traits:
  kind: heap
  counts: operations
  reads_files: false

allocator: glibc
lookup:
  table: fixed
  hash: hash_combine
  entries: 1M
  insert_share: 0.01
duration: null
tuples: 10M
