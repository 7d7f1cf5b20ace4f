description: Throughput and speedup of the skyline query under a win_farm.

set:
  workload: skyline
  pattern: win_farm
  window: {length: 1s, slide: 10ms}
  skyline: {distribution: independent, dimensions: 6}  # The paper gives no distribution.

# A channel must hold a slide of tuples for every replica, or a busy one would hold up the rest.
variants:
  WF(n): {chain: false, batch: 1, capacity: 256k}
  WF(n), batched and chained (extra): {chain: true, batch: 1024, capacity: 256}

with_jvm:
  variants:
    Flink: {runtime: flink, warmup: 2s}

scales:
  quick:
    set: {duration: 0.5s}
    sweep: {workers: [1, 2, 4]}
  paper:
    set: {duration: 10s}
    sweep: {workers: [1, 5, 10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60]}

plots:
  - {x: workers, y: throughput_per_s, by: variant, xlabel: Replicas n, xscale: linear}
  - {x: workers, y: throughput_per_s, by: variant, xlabel: Replicas n, kind: speedup}
