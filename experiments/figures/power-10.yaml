extends: power-pipeline
description: CPU utilisation of a pipeline at three rates.

# The source spins as in figures 7 and 8: at 100,000 a second, and in the nonblocking pipeline.
variants:
  nonblocking 100: {wait: spin, rate: 100, pacing: spin}
  nonblocking 1k: {wait: spin, rate: 1k, pacing: spin}
  nonblocking 100k: {wait: spin, rate: 100k, pacing: spin}
  blocking 100: {wait: block, rate: 100}
  blocking 1k: {wait: block, rate: 1k}
  blocking 100k: {wait: block, rate: 100k, pacing: spin}
  backoff-2l 100: {wait: backoff2, rate: 100}
  backoff-2l 1k: {wait: backoff2, rate: 1k}
  backoff-2l 100k: {wait: backoff2, rate: 100k, pacing: spin}
  backoff-3l 100: {wait: backoff3, rate: 100}
  backoff-3l 1k: {wait: backoff3, rate: 1k}
  backoff-3l 100k: {wait: backoff3, rate: 100k, pacing: spin}
  adaptive 100 (extra): {wait: adaptive, rate: 100}
  adaptive 1k (extra): {wait: adaptive, rate: 1k}
  adaptive 100k (extra): {wait: adaptive, rate: 100k, pacing: spin}

scales:
  quick:
    set: {workers: 1}
    with_cores:
      8: {set: {workers: 7}}
      24: {set: {workers: 23}}
  paper:
    set: {workers: 23}

plots:
  - x: rate
    y: cpu_share
    by: wait
    kind: bar
    labels:
      spin: nonblocking
      block: blocking
      backoff2: backoff-2l
      backoff3: backoff-3l
      adaptive: adaptive (extra)

claims:
  1:
    text: A nonblocking pipeline uses all of its cores' time at every rate.
    paper: almost 100%
    cores: 24
    set: {workers: 23}
    tests:
      - {of: [nonblocking 100, nonblocking 1k, nonblocking 100k], near: 1, metric: cpu_share}
    reduced:
      set: {workers: 1}
  2:
    text: At 100 messages a second, blocking and both back-offs use far less CPU than nonblocking.
    paper: under 1% for blocking, against almost 100%
    cores: 24
    set: {workers: 23}
    tests:
      # A quarter, because with two threads the sleeping source alone saves half.
      - of: [blocking 100, backoff-2l 100, backoff-3l 100]
        below: nonblocking 100
        by: 0.25
        metric: cpu_share
    reduced:
      set: {workers: 1}
  3:
    text: At 100,000 a second, blocking uses the least CPU, then backoff-3l, then backoff-2l.
    paper: about 10%, 40% and 95%
    cores: 24
    set: {workers: 23}
    tests:
      - {of: blocking 100k, below: backoff-3l 100k, metric: cpu_share}
      - {of: backoff-3l 100k, below: backoff-2l 100k, metric: cpu_share}
    reduced:
      set: {workers: 1}

paper:
  caption: >-
    The share of its cores' time that the pipeline uses. In the paper only nonblocking uses all of
    it at every rate.
  parameters:
    Stages: {paper: 24, section: 4.1, key: workers, ours: source and sink count too}
    Rates: {paper: "100, 1,000 and 100K a second", section: 4.1, key: rate}
  values:
    - name: CPU share of nonblocking, at every rate
      section: 4.1
      value: 1
      qualifier: about
      claim: 1
      ours: {of: [nonblocking 100, nonblocking 1k, nonblocking 100k], metric: cpu_share}
    - name: CPU share of blocking, at 100 a second
      section: 4.1
      value: 0.01
      qualifier: under
      claim: 2
      ours: {of: blocking 100, metric: cpu_share}
    - name: CPU share of blocking, at 100K
      section: 4.1
      value: 0.10
      qualifier: about
      claim: 3
      ours: {of: blocking 100k, metric: cpu_share}
    - name: CPU share of backoff-3l, at 100K
      section: 4.1
      value: 0.40
      qualifier: about
      claim: 3
      ours: {of: backoff-3l 100k, metric: cpu_share}
    - name: CPU share of backoff-2l, at 100K
      section: 4.1
      value: 0.95
      qualifier: about
      claim: 3
      ours: {of: backoff-2l 100k, metric: cpu_share}
