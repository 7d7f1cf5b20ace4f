description: Latency of the Yahoo benchmark at full speed, beside oneTBB with batches of 100.

set: {workload: ysb, keys: 100}
link: {sources: workers}

# Each fills the machine: TBB takes n threads, and we take 2n.
scales:
  quick:
    set: {duration: 0.25s}
    variants:
      headrace: {workers: 1, batch: 1, capacity: 4096}
      TBB, b=100: {runtime: tbb, workers: 2, batch: 100}
      headrace, b=100 (extra): {workers: 1, batch: 100}
    with_cores:
      8:
        variants:
          headrace: {workers: 4, batch: 1, capacity: 4096}
          TBB, b=100: {runtime: tbb, workers: 8, batch: 100}
          headrace, b=100 (extra): {workers: 4, batch: 100}
      24:
        variants:
          headrace: {workers: 12, batch: 1, capacity: 4096}
          TBB, b=100: {runtime: tbb, workers: 24, batch: 100}
          headrace, b=100 (extra): {workers: 12, batch: 100}
      64:
        variants: &on_64_threads
          headrace: {workers: 32, batch: 1, capacity: 4096}
          TBB, b=100: {runtime: tbb, workers: 64, batch: 100}
          headrace, b=100 (extra): {workers: 32, batch: 100}
  paper:
    set: {duration: 10s}
    variants: *on_64_threads

plots:
  - {kind: box, x: variant, xlabel: System, yscale: log}

claims:
  1:
    text: At a similar throughput, TBB's batches of 100 give a higher latency than single tuples.
    paper: about 10 times the latency
    cores: 64
    tests:
      - of: {variant: "TBB, b=100", workers: 64}
        above: {variant: headrace, workers: 32}
        metric: latency_p50_us
      - of: {variant: "TBB, b=100", workers: 64}
        near: {variant: headrace, workers: 32}
        within: 25%  # The paper says only that they are similar, beside a tenfold gap in latency.
    reduced:
      tests:
        - of: {variant: "TBB, b=100", workers: 2}
          above: {variant: headrace, workers: 1}
          metric: latency_p50_us
        - of: {variant: "TBB, b=100", workers: 2}
          near: {variant: headrace, workers: 1}
          within: 25%
