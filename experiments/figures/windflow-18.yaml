description: Throughput of the skyline query under several nestings, and the threads that each takes.

set:
  workload: skyline
  window: {length: 1s, slide: 10ms}
  skyline: {distribution: independent, dimensions: 6}  # The paper gives no distribution.
  chain: false
  batch: 1
  capacity: 256k  # A slide of tuples for every replica, or a busy one would hold up the rest.
  pattern: win_farm.pane_farm
  fusion: 1  # One collector, and emitters that are not merged.

# In WF(PF(a,b),n), a is first_workers, b is second_workers and n is workers.
scales:
  quick:
    set: {duration: 0.5s}
    variants:
      PF(1,2): {pattern: pane_farm, workers: 2}
      WF(PF(1,1),2): {workers: 2, inner_fusion: 1}
      WF(PF(2,2),2): {first_workers: 2, second_workers: 2, workers: 2, inner_fusion: 2}
  paper:
    set: {duration: 10s}
    variants:  # Those that the paper's text names.
      PF(1,60): {pattern: pane_farm, workers: 60}
      WF(PF(1,1),25): {workers: 25, inner_fusion: 1}
      WF(PF(2,3),10): {first_workers: 2, second_workers: 3, workers: 10, inner_fusion: 2}
      WF(PF(2,4),8): {first_workers: 2, second_workers: 4, workers: 8, inner_fusion: 2}

plots:
  - {x: variant, y: throughput_per_s, kind: bar, annotate: threads, xlabel: Nesting}
