extends: power-pipeline
description: Latency and power of a nonblocking pipeline, against the rate.

set: {wait: spin, pacing: spin}

scales:
  quick:
    sweep: {rate: [100, 1k, 10k, 100k], workers: [1, 2]}
    with_cores:
      8: {sweep: {workers: [2, 7]}}
      24: {sweep: {workers: [2, 23]}}
  paper:
    sweep: {rate: [10, 100, 1k, 10k, 100k], workers: [2, 23]}

plots:
  - x: rate
    y: hop_latency_p50_us
    by: workers
    xscale: log
    labels: &stages {1: 2 stages, 2: 3 stages, 7: 8 stages, 23: 24 stages}
  - {x: rate, y: power_w, by: workers, xscale: log, labels: *stages}

# The claims start at 100 a second, since a short trial at 10 has too few messages.
claims:
  1:
    text: Nonblocking latency per stage depends on neither the rate nor the number of stages.
    paper: about 400 ns throughout
    cores: 24
    # 25% is flat here: under the other policies, the rate changes latency many times over.
    tests:
      - of: {rate: [100, 1k, 10k]}
        near: {rate: 100k}
        within: 25%
        metric: hop_latency_p50_us
        set: {workers: [2, 23]}
      - of: {workers: 23}
        near: {workers: 2}
        within: 25%
        metric: hop_latency_p50_us
        set: {rate: [100, 1k, 10k, 100k]}
    reduced:
      set: {workers: 1}
      tests:
        - {of: {rate: [100, 1k, 10k]}, near: {rate: 100k}, within: 25%, metric: hop_latency_p50_us}
  2:
    text: A nonblocking pipeline draws the same power at every rate.
    paper: constant
    cores: 24
    set: {workers: [2, 23]}
    tests:
      # 5%, as for all watts here: a package's idle power leaves only small differences.
      - {of: {rate: [100, 1k, 10k]}, near: {rate: 100k}, within: 5%, metric: power_w}
    reduced:
      set: {workers: 1}
  3:
    text: A nonblocking pipeline of 24 stages draws more power than one of 3.
    paper: more, since 3 stages leave the second socket asleep
    cores: 24
    set: {rate: [100, 1k, 10k, 100k]}
    tests:
      - {of: {workers: 23}, above: {workers: 2}, metric: power_w}

paper:
  caption: >-
    In the paper neither latency nor power depends on the rate. 24 stages draw more than 3, which
    leave one socket asleep.
  parameters:
    Stages: {paper: 3 and 24, section: 4.1, key: workers, ours: source and sink count too}
    Rates: {paper: 10 to 100K a second, section: 4.1, key: rate}
  values:
    - name: Latency per stage
      section: 4.1
      value: 0.4
      qualifier: about
      unit: µs
      plot: 1
      claim: 1
      ours: {of: {rate: [100, 1k, 10k, 100k]}, metric: hop_latency_p50_us}
