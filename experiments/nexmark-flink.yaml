description: Nexmark's q5, q7 and q8 on this engine and on Flink, over the same events.

set:
  workload: nexmark
  duration: 0.5s
  repeats: 3  # Each trial on Flink starts a JVM and warms it up.
  check.budget: 1min  # That warm-up can be hundreds of millions of events, which the check repeats.

sweep:
  nexmark.query: [q5, q7, q8]

variants:
  headrace: {pattern: late_merge, workers: 2}
  Flink: {runtime: flink}

plots:
  - kind: bar
    x: nexmark.query
    y: throughput_per_s
    by: variant
    annotate: threads
    title: Nexmark beside Flink
