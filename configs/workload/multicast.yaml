# @package _global_
description: Sends each 64-byte token to a group of the workers, which only read it.
traits:
  kind: stream
  workers_add_work: true
  reads_files: false

batch: 1
capacity: 4096
