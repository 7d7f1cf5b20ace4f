# @package _global_
description: Passes 8-byte tokens from one thread to another.
traits:
  kind: stream
  reads_files: false
  ignored_keys: [workers, chain]

allocator: slots
batch: 1
capacity: 4096
