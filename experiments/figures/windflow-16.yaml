extends: windflow-skyline
description: Throughput and speedup of the skyline query under a pane_farm.

set: {pattern: pane_farm, fusion: 1}
sweep: {workers: [1, 2]}  # On a small machine. Each value costs a JVM's start for every repeat.

variants:
  PF(1,m): {}
  PF(1,m), batched and chained (extra): {chain: true, batch: 1024, capacity: 256}

with_jvm:
  variants:
    Flink: {runtime: flink, first_workers: 5}

# PF(1,m) takes m + 4 threads.
scales:
  quick:
    prediction:
      set: {predict.cores: 64, wait: spin, repeats: 3}
      sweep: {workers: [1, 10, 30, 45, 60]}
      variants:
        PF(1,m): {}
    with_cores:
      8: {sweep: {workers: [1, 2, 4]}}
      24: {sweep: {workers: [1, 5, 10, 20]}}
      64: {sweep: {workers: [1, 10, 25, 45, 60]}}
    with_jvm:
      set: {repeats: 3}
    plots:  # On linear axes, the predictions would leave what was measured no room.
      - {x: workers, by: variant, xlabel: Window replicas m, xscale: log, yscale: log}
      - &speedup {x: workers, by: variant, xlabel: Window replicas m, kind: speedup}
  paper:
    sweep: {workers: [1, 5, 10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60]}
    plots:
      - {x: workers, by: variant, xlabel: Window replicas m, xscale: linear}
      - *speedup

claims:
  1:
    text: A pane_farm is faster than a win_farm with as many window replicas.
    paper: up to 5 times, with 60
    cores: 64
    marks: [stand-in]
    set: {workers: 60}
    premises:
      - text: The first stage passes on few of a pane's 3,000 points.
        tests:
          - {of: "PF(1,m)", below: 300, metric: pane_skyline_points}
    tests:
      - of: PF(1,m)
        above: {variant: "PF(1,m)", pattern: win_farm}
    reduced:
      set: {workers: 1, chain: true}
  2:
    text: A pane_farm speeds up almost linearly, and further than its imitation on Flink.
    paper: close to the ideal, where Flink stops at 20 times
    cores: 64
    marks: [stand-in]
    tests:
      # Almost linear is taken as four fifths of the ideal.
      - {of: {variant: "PF(1,m)", workers: 60, over: {workers: 1}}, above: 48}
      # With its five pane replicas, Flink would not fit 60 more into 64 cores.
      - of: {variant: "PF(1,m)", workers: 55, over: {workers: 1}}
        above: {variant: Flink, workers: 55, over: {workers: 1}}

paper:
  caption: >-
    The first stage keeps only each pane's skyline, which spares the second most of its work. In the
    paper the speedup stays close to the ideal.
  parameters:
    Window replicas: {paper: up to 60, section: VI-B-2, key: workers}
    Pane replicas: {paper: "1, and 5 on Flink", section: VI-B-2, ours: the same}
  values:
    - name: Highest speedup of Flink
      section: VI-B-2
      value: 20
      plot: 2
      ours: {of: {variant: Flink, workers: 55}, over: {variant: Flink, workers: 1}}
    - name: PF(1,60) over WF(60)
      section: VI-B-2
      value: 5
      qualifier: up to
      claim: 1
      ours: {of: "PF(1,m)", over: {variant: "PF(1,m)", pattern: win_farm}}
