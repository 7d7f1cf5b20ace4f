# @package _global_
description: Sends 8-byte tokens through stages that each work on them, and back to their source.
traits:
  kind: stream
  workers_add_work: true
  reads_files: false
  ignored_keys: [chain]

batch: 1
capacity: 4096
ring:
  cycles: 1000
