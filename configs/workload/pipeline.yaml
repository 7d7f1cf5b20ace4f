# @package _global_
description: Passes 8-byte tokens through a line of stages that do no work.
traits:
  kind: stream
  workers_add_work: true
  reads_files: false

batch: 1
capacity: 4096
