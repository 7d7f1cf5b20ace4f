extends: windflow-ysb
description: Throughput of the Yahoo benchmark with 100 campaigns, against threads.

scales:
  quick:
    prediction:
      set: {predict.cores: 256, wait: spin, duration: 0.25s, repeats: 3, turn: none}
      sweep: {workers: [1, 16, 32, 63]}
      variants:
        KF: {}

# On one scale, the batched series would flatten the paper's.
plots:
  - {title: Tuple at a time, where: {batch: 1}, x: threads, xscale: log, yscale: log, by: variant}
  - title: Batched and chained (extra)
    where: {runtime: native, batch: 1024}
    x: threads
    xscale: linear
    by: variant

claims:
  1:
    text: A tuple at a time, peak throughput is above Flink's, and Flink's is above Storm's.
    paper: over 3 times Flink's
    cores: 256
    premises:
      - {text: Each system has enough threads to reach its peak., cores: 256}
    tests:  # Each has its best of about 64, 128 and 256 threads.
      - of: {variant: KF, workers: [16, 32, 63], best: workers}
        above: {variant: Flink, workers: [32, 64, 128], best: workers}
      - of: {variant: Flink, workers: [32, 64, 128], best: workers}
        above: {variant: Storm, workers: [32, 64, 128], best: workers}
    reduced:
      set: {workers: 1, chain: true}
      tests:
        - {of: "KF, chained", above: Flink}
        - {of: Flink, above: Storm}

paper:
  caption: The paper credits its lead to lock-free queues and to not serializing tuples.
  values:
    - name: Peak throughput over Flink
      section: VI-C
      value: 3
      qualifier: over
      claim: 1
      ours: {of: {variant: KF, best: workers}, over: {variant: Flink, best: workers}}
