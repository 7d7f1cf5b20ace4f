description: The Nexmark queries, on one thread and with a worker for each stage.

set: {workload: nexmark, duration: 0.5s}

sweep:
  nexmark.query: [q1, q2, q3, q5, q7, q8, q11]
  pattern: [seq, key_farm]

plots:
  - {kind: bar, x: nexmark.query, y: throughput_per_s, by: pattern, annotate: threads}
  - {kind: bar, x: nexmark.query, y: peak_rss_bytes, by: pattern}
