extends: windflow-ysb
description: Latency of the Yahoo benchmark at full speed, as parallelism grows.

# Each system has a panel and a scale of its own, as in the paper.
plots:
  - title: headrace
    where: {runtime: native, batch: 1}
    kind: box
    x: workers
    by: variant
    xlabel: Parallelism
    yscale: log
  - title: Batched and chained (extra)
    where: {runtime: native, batch: 1024}
    kind: box
    x: workers
    xlabel: Parallelism
    yscale: log

with_jvm:
  plots:
    - title: Flink
      where: {runtime: flink}
      kind: box
      x: workers
      xlabel: Parallelism
      yscale: log
    - title: Storm
      where: {runtime: storm}
      kind: box
      x: workers
      xlabel: Parallelism
      yscale: log

claims:
  1:
    text: At full speed, the median latency is lower than on Flink and on Storm.
    paper: a few ms, against hundreds or thousands
    cores: 7  # A thread for each stage, and the key_farm's emitter and collector.
    set: {workers: 1}
    tests:
      - {of: KF, below: [Flink, Storm], metric: latency_p50_us}
    reduced:
      set: {chain: true}
      premises:
        - text: Every system has the same number of threads.
          tests:
            - {of: "KF, chained", near: [Flink, Storm], metric: threads}
      tests:
        - {of: "KF, chained", below: [Flink, Storm], metric: latency_p50_us}
  2:
    text: Latency varies more as parallelism grows.
    paper: more variable, by no stated amount
    cores: 256
    tests:  # The spread is taken as the 99th percentile over the median.
      - of: {variant: KF, workers: 63}
        above: {variant: KF, workers: 1}
        metric: latency_p99_us
        per: latency_p50_us
      - of: {variant: Flink, workers: 63}
        above: {variant: Flink, workers: 1}
        metric: latency_p99_us
        per: latency_p50_us
      - of: {variant: Storm, workers: 63}
        above: {variant: Storm, workers: 1}
        metric: latency_p99_us
        per: latency_p50_us

paper:
  caption: >-
    Each system has a scale of its own. The paper's text gives only orders of magnitude: a few
    milliseconds for WindFlow, and hundreds or thousands for Flink and Storm.
