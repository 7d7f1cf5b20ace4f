description: Fraud detection, as the state of its customers outgrows the caches.

set: {workload: fraud, duration: 0.5s}

sweep:
  keys: [1k, 10k, 100k, 1M]
  pattern: [seq, key_farm]

plots:
  - {x: keys, y: throughput_per_s, by: pattern, xlabel: Customers, title: Fraud detection}
  - {x: keys, y: peak_rss_bytes, by: pattern, xlabel: Customers, title: Fraud detection}
