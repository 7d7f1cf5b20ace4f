description: Latency of the Yahoo benchmark, beside oneTBB with batches of 100.

set: {workload: ysb, keys: 100, ysb.full_batches: true}
link: {sources: workers}

# Each fills the machine: TBB takes n threads, and we take 2n. TBB has one source, or it would
# spawn no task.
scales:
  quick:
    # Flat out on few cores, the two are far apart in throughput. So they also run at one rate,
    # which for two threads is the paper's 30 to 40M a second on 64.
    set: {duration: 0.5s, pacing: spin, wait: spin}
    sweep: {rate: [max, 1M]}
    plots:
      - title: Both at 1M events a second
        where: {rate: 1M}
        kind: box
        x: variant
        xlabel: System
        yscale: log
    variants:
      headrace: {workers: 1, batch: 1, capacity: 4096}
      TBB, b=100: {runtime: tbb, workers: 2, sources: 1, batch: 100}
      headrace, b=100 (extra): {workers: 1, batch: 100}
    with_cores:
      8:
        variants:
          headrace: {workers: 4, batch: 1, capacity: 4096}
          TBB, b=100: {runtime: tbb, workers: 8, sources: 1, batch: 100}
          headrace, b=100 (extra): {workers: 4, batch: 100}
      24:
        variants:
          headrace: {workers: 12, batch: 1, capacity: 4096}
          TBB, b=100: {runtime: tbb, workers: 24, sources: 1, batch: 100}
          headrace, b=100 (extra): {workers: 12, batch: 100}
      64:
        variants: &on_64_threads
          headrace: {workers: 32, batch: 1, capacity: 4096}
          TBB, b=100: {runtime: tbb, workers: 64, sources: 1, batch: 100}
          headrace, b=100 (extra): {workers: 32, batch: 100}
  paper:
    set: {duration: 10s}
    variants: *on_64_threads

plots:
  - {title: At full speed, where: {rate: max}, kind: box, x: variant, xlabel: System, yscale: log}

claims:
  1:
    text: At a similar throughput, TBB's batches of 100 give a higher latency than single tuples.
    paper: about 10 times the latency
    cores: 64
    set: {rate: max}
    premises:
      - text: &similar The two have a similar throughput.
        tests:
          - of: {variant: "TBB, b=100", workers: 64}
            near: {variant: headrace, workers: 32}
            within: 25%  # The paper says only "similar", beside a tenfold gap in latency.
    tests:
      - of: {variant: "TBB, b=100", workers: 64}
        above: {variant: headrace, workers: 32}
        metric: latency_p50_us
    reduced:
      set: {rate: 1M, pacing: spin}
      premises:
        - text: *similar
          tests:
            - of: {variant: "TBB, b=100", workers: 2}
              near: {variant: headrace, workers: 1}
              within: 25%
      tests:
        - of: {variant: "TBB, b=100", workers: 2}
          above: {variant: headrace, workers: 1}
          metric: latency_p50_us

paper:
  citation: "Mencagli et al. 2019: WindFlow's window patterns, on 64 cores"
  caption: >-
    The paper chose these two for their similar throughput. TBB's latency is higher there, because
    each event waits for its batch to fill.
  parameters:
    Threads: {paper: 64, section: VI-C-1, key: workers, ours: ours have as many sources on top}
    Sources of TBB:
      paper: several replicas, of an unstated number
      section: VI-C-1
      ours: one, so that its other threads run tasks
    A batch: {paper: waits until it is full, section: VI-C-1, key: ysb.full_batches}
  values:
    - name: Latency, TBB with batches of 100 over single tuples
      section: VI-C-1
      value: 10
      qualifier: about
      claim: 1
      ours: {of: "TBB, b=100", over: headrace, metric: latency_p50_us}
