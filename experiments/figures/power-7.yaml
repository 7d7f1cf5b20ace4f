extends: power-6
description: Latency and power of a pipeline at 100,000 messages a second, against its stages.

# The paper's messages are 10 us apart. A source that slept would wake late, and send bursts.
set: {rate: 100k, pacing: spin}

claims:
  1:
    text: At 100,000 a second, latency is lowest under backoff-2l and highest under backoff-3l.
    paper: backoff-2l, then blocking, then backoff-3l
    cores: 24
    set: {workers: [2, 11, 23]}
    tests:
      - {of: backoff-2l, below: blocking, metric: hop_latency_p50_us}
      - {of: blocking, below: backoff-3l, metric: hop_latency_p50_us}
    reduced:
      set: {workers: 1}
  2:
    text: At 100,000 a second, the two-level back-off draws the most power.
    paper: 167 W at 24 stages
    cores: 24
    set: {workers: [2, 11, 23]}
    tests:
      - {of: backoff-2l, above: [blocking, backoff-3l], metric: power_w}
    reduced:
      set: {workers: 1}
  3: null

paper:
  caption: >-
    Messages are 10 µs apart. In the paper backoff-2l is still polling when the next one comes, so
    it is the quickest and draws the most power.
  parameters:
    Rate: {paper: 100K a second, section: 4.1, key: rate}
  values:
    - name: Power of backoff-2l, with 24 stages
      section: 4.1
      value: 167
      unit: W
      ours: {of: {variant: backoff-2l, workers: 23}, metric: power_w}
