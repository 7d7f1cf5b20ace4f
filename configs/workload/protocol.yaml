# @package _global_
description: >-
  Identifies the application protocol of each packet's flow, from the flow's first payloads.
traits:
  kind: stream
  reads_captures: true

batch: 1
capacity: 4096
protocol:
  flows: 4000
