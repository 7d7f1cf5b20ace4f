# @package _global_
description: Turns 64 x 64 RGB frames grey in a farm that keeps their order.
traits:
  kind: stream
  reads_files: false

batch: 1
capacity: 4096
