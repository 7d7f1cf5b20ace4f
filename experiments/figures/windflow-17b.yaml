description: Throughput of the skyline query under a pane_farm, alone and nested in a win_farm.

set:
  workload: skyline
  window: {length: 1s, slide: 10ms}
  skyline: {distribution: independent, dimensions: 6}  # The paper gives no distribution.
  chain: false
  batch: 1
  capacity: 256k  # A slide of tuples for every replica, or a busy one would hold up the rest.

variants:
  WF(PF(1,1),n): {pattern: win_farm.pane_farm, inner_fusion: 1}
  PF(1,n): {pattern: pane_farm, fusion: 1}

scales:
  quick:
    set: {duration: 0.5s}
    sweep: {workers: [1, 2, 4]}
  paper:
    set: {duration: 10s}
    sweep: {workers: [1, 5, 10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60]}

plots:
  - {x: workers, y: throughput_per_s, by: variant, xlabel: Replicas n, xscale: linear}
