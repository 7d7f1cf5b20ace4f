extends: windflow-skyline
description: Throughput and speedup of the skyline query under a win_farm.

set: {pattern: win_farm}
sweep: {workers: [1, 2]}  # On a small machine. Each value costs a JVM's start for every repeat.

variants:
  WF(n): {}
  WF(n), batched and chained (extra): {chain: true, batch: 1024, capacity: 256}

with_jvm:
  variants:
    Flink: {runtime: flink}

# A farm of n replicas takes n + 4 threads.
scales:
  quick:
    # A tenth of the points makes a window a tenth as long, and leaves a tuple's work as it is.
    set: {time_step: 33333ns, capacity: 32k}
    prediction:
      set: {predict.cores: 64, wait: spin, repeats: 3}
      sweep: {workers: [1, 10, 30, 45, 60]}
      variants:
        WF(n): {}
    with_cores:
      8: {sweep: {workers: [1, 2, 4]}}
      24: {sweep: {workers: [1, 5, 10, 20]}}
      64: {sweep: {workers: [1, 10, 25, 45, 60]}}
    with_jvm:
      set: {repeats: 3}
    plots:  # On linear axes, the predictions would leave what was measured no room.
      - {x: workers, by: variant, xlabel: Replicas n, xscale: log, yscale: log}
      - &speedup {x: workers, by: variant, xlabel: Replicas n, kind: speedup}
  paper:
    sweep: {workers: [1, 5, 10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60]}
    plots:
      - {x: workers, by: variant, xlabel: Replicas n, xscale: linear}
      - *speedup

claims:
  1:
    text: A win_farm speeds up almost linearly to 60 replicas.
    paper: 52 times, from 650 to 33,000 tuples/s
    cores: 64
    marks: [stand-in]
    tests:  # Almost linear is taken as four fifths of the ideal.
      - {of: {variant: WF(n), workers: 60, over: {workers: 1}}, above: 48}
  2:
    text: With one replica, the win_farm is faster than its imitation on Flink.
    paper: about 10 times
    cores: 5
    marks: [stand-in]
    set: {workers: 1}
    tests:
      - {of: WF(n), above: Flink}
    reduced:
      set: {chain: true}
  3:
    text: Flink gains no more beyond 45 replicas.
    paper: a speedup of 30 at 45 replicas, and no more after
    cores: 64
    marks: [stand-in]
    tests:  # A third more replicas must give less than a tenth more.
      - {of: {variant: Flink, workers: 60}, below: {variant: Flink, workers: 45}, by: 1.1}

paper:
  caption: >-
    In the paper the win_farm scales almost ideally to 60 replicas, and its imitation on Flink stops
    at 45. The machines differ, so the stars are speedups.
  parameters:
    Replicas: {paper: 1 to 60, section: VI-B-1, key: workers}
    Tuples in a 10 ms pane: null
    A pane's work: null
    Time between tuples: {paper: 3.3 µs, section: VI-B, key: time_step}
  values:
    - name: Speedup of WF(60)
      section: VI-B-1
      value: 52
      plot: 2
      x: 60
      ours: {of: {variant: WF(n), workers: 60}, over: {variant: WF(n), workers: 1}}
    - name: Speedup of Flink
      section: VI-B-1
      value: 30
      plot: 2
      x: 45
      ours: {of: {variant: Flink, workers: 45}, over: {variant: Flink, workers: 1}}
    - name: WF(1) over Flink
      section: VI-B-1
      value: 10
      qualifier: about
      claim: 2
      ours: {of: WF(n), over: Flink}
    - name: Throughput of WF(1)
      section: VI-B-1
      value: 650
      qualifier: about
      unit: tuples/s
      claim: 2
      ours: {of: WF(n)}
    - name: Throughput of WF(60)
      section: VI-B-1
      value: 33000
      qualifier: about
      unit: tuples/s
      ours: {of: {variant: WF(n), workers: 60}}
