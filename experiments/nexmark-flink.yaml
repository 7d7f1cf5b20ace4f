description: Nexmark's q5, q7 and q8 on this engine and on Flink, over the same events.

set:
  workload: nexmark
  duration: 0.5s
  repeats: 3  # Each trial on Flink starts a JVM and warms it up.
  check.budget: 1min  # That warm-up can be hundreds of millions of events, which the check repeats.

sweep:
  nexmark.query: [q5, q7, q8]
  runtime: [native, flink]

plots:
  - kind: bar
    x: nexmark.query
    y: throughput_per_s
    by: runtime
    annotate: threads
    labels: {native: headrace, flink: Flink}
    title: Nexmark beside Flink
