extends: windflow-ysb
description: Throughput of the Yahoo benchmark with one campaign, which a key_farm cannot split.

set: {keys: 1}

variants:
  WMR: {pattern: win_mapreduce}
  WMR, batched and chained (extra): {pattern: win_mapreduce, chain: true, batch: 1024, capacity: 64}

scales:
  quick:
    prediction:
      set: {predict.cores: 256, wait: spin, duration: 0.25s, repeats: 3, turn: none}
      sweep: {workers: [1, 16, 32, 63]}
      variants:
        KF: {}
        WMR: {pattern: win_mapreduce}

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
    text: With one key, the key_farm, Flink and Storm level off early; win_mapreduce keeps rising.
    paper: level from a low parallelism on, against a steady rise
    cores: 256
    tests:  # Level means that going from 64 threads to 256 gives less than a tenth more.
      - {of: {variant: KF, workers: 63}, below: {variant: KF, workers: 16}, by: 1.1}
      - {of: {variant: Flink, workers: 128}, below: {variant: Flink, workers: 32}, by: 1.1}
      - {of: {variant: Storm, workers: 128}, below: {variant: Storm, workers: 32}, by: 1.1}
      - {of: {variant: WMR, workers: 32}, above: {variant: WMR, workers: 16}}
      - {of: {variant: WMR, workers: 63}, above: {variant: WMR, workers: 32}}
  2:
    text: With one key, win_mapreduce peaks close to the key_farm's peak with 100 keys.
    paper: close, at about 30M tuples/s
    cores: 256
    tests:
      - of: {variant: WMR, workers: [16, 32, 63], best: workers}
        near: {variant: KF, keys: 100, workers: [16, 32, 63], best: workers}

paper:
  caption: >-
    With one key, only win_mapreduce can share out the counting. In the paper it alone keeps rising.
  parameters:
    Campaigns: {paper: 1, section: VI-C, key: keys}
  values:
    - name: Peak throughput of WMR
      section: VI-C
      value: 30M
      qualifier: about
      unit: tuples/s
      ours: {of: {variant: WMR, workers: 63}}
