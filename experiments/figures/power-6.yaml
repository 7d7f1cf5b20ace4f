extends: power-pipeline
description: Latency and power of a pipeline at 100 messages a second, against its stages.

set: {rate: 100}  # As in the paper's caption; its text says 10.

variants:
  blocking: {wait: block}
  backoff-2l: {wait: backoff2}
  backoff-3l: {wait: backoff3}
  adaptive (extra): {wait: adaptive}

plots:
  - {x: threads, y: hop_latency_p50_us, by: variant, xlabel: Stages, xscale: linear, yscale: log}
  - {x: threads, y: power_w, by: variant, xlabel: Stages, xscale: linear}

claims:
  1:
    text: At 100 messages a second, the three-level back-off has the lowest latency.
    paper: lowest of the three
    cores: 24
    set: {workers: [2, 11, 23]}
    tests:
      - {of: backoff-3l, below: [blocking, backoff-2l], metric: hop_latency_p50_us}
    reduced:
      set: {workers: 1}
  2:
    text: The three-level back-off's lead in latency over blocking shrinks from 3 to 24 stages.
    paper: closer with more stages
    cores: 24
    tests:
      # At 24 stages the gap must be smaller whichever of the two leads.
      - of: {variant: blocking, workers: 2, over: {variant: backoff-3l}}
        above:
          - {variant: blocking, workers: 23, over: {variant: backoff-3l}}
          - {variant: backoff-3l, workers: 23, over: {variant: blocking}}
        metric: hop_latency_p50_us
  3:
    text: At 100 messages a second, blocking draws less power than either back-off.
    paper: under 50 W at every length
    cores: 24
    set: {workers: [2, 11, 23]}
    tests:
      - {of: blocking, below: [backoff-2l, backoff-3l], metric: power_w}
    reduced:
      set: {workers: 1}

paper:
  caption: >-
    At this low rate the paper finds backoff-3l the quickest, since its sleeps are short, and
    blocking the most frugal.
  parameters:
    Rate: {paper: "100 a second in the caption, and 10 in the text", section: 4.1, key: rate}
  values:
    - name: Power of blocking
      section: 4.1
      value: 50
      qualifier: under
      unit: W
      claim: 3
      ours: {of: blocking, metric: power_w}
