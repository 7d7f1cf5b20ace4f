description: Latency of the Yahoo benchmark at full speed, beside oneTBB with batches of 100.

set: {workload: ysb, keys: 100}

scales:
  quick:
    set: {duration: 0.4s}
    variants:
      headrace: {sources: 1, workers: 1, batch: 1, capacity: 4096}
      TBB, b=100: {runtime: tbb, sources: 2, workers: 2, batch: 100}
      headrace, b=100 (extra): {sources: 1, workers: 1, batch: 100}
  paper:
    set: {duration: 10s}
    variants:
      headrace: {sources: 31, workers: 31, batch: 1, capacity: 4096}
      TBB, b=100: {runtime: tbb, sources: 64, workers: 64, batch: 100}
      headrace, b=100 (extra): {sources: 31, workers: 31, batch: 100}

plots:
  - {kind: box, x: variant, xlabel: System, yscale: log}
