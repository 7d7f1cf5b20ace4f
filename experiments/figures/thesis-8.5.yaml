extends: thesis-scenarios
description: Elapsed time in the seven scenarios, on shell_model, a stand-in for LSU3shell.

plots:
  - title: Stand-in for LSU3shell
    kind: bar
    where: {shell_model.shared_pool: false}
    x: shell_model.dataset
    xlabel: Dataset
    by: variant
    y: wall_s

scales:
  paper:
    variants:
      shared pools: {allocator: glibc, shell_model.pool: true, shell_model.shared_pool: true}
    plots:
      - title: Stand-in, dataset D (extra)
        kind: bar
        where: {variant: [S4 pools, shared pools], shell_model.dataset: D}
        x: variant
        xlabel: Pools
        labels: {S4 pools: thread-local (S4), shared pools: shared}
        y: wall_s

claims:
  1:
    text: With pools, small vectors and tcmalloc, the program takes less time than the original.
    paper: 41% less on average
    cores: 16
    set: {workers: 16}
    tests:  # The thesis does not say whether its original ran on glibc or on tbbmalloc.
      - {metric: wall_s, of: "S7 both, tcmalloc", below: [S1 glibc, S2 tbbmalloc]}
    reduced: &two {set: {workers: 2}}
    marks: [stand-in]
  2:
    text: Small vectors shorten the run.
    paper: by over 40% at best
    cores: 16
    set: {workers: 16}
    tests:
      - {metric: wall_s, of: S5 small vectors, below: S1 glibc}
    reduced: *two
    marks: [stand-in]
  3:
    text: Pools and small vectors narrow the gap, as a ratio of times, from glibc to tcmalloc.
    paper: a smaller gap
    cores: 16
    set: {workers: 16}
    tests:
      - metric: wall_s
        of: {variant: S6 both, over: {variant: "S7 both, tcmalloc"}}
        below: {variant: S1 glibc, over: {variant: S3 tcmalloc}}
    reduced: *two
    marks: [stand-in]
  4:
    text: Pools cut the calls to the allocator.
    paper: by 13%
    set: {workers: 1, shell_model.dataset: A}  # Every dataset has the same mix of calls.
    tests:
      - {metric: allocations, of: S4 pools, below: S1 glibc}
    marks: [calibration]  # A pool saves calls by its construction.
  5:
    text: Pools that the threads share are slower than a pool for each thread.
    paper: a huge loss
    cores: 16
    set: {workers: 16, shell_model.dataset: A}
    tests:
      - {metric: wall_s, of: {variant: S4 pools, shell_model.shared_pool: true}, above: S4 pools}
    reduced: *two
    marks: [stand-in]

paper:
  caption: >-
    S1 to S3 are the original on three mallocs, and S4 to S7 add pools and small vectors. The thesis
    does not say which of S1 and S2 its mean gain is against.
  values:
    - name: Time, S7 over the original
      section: Conclusion
      value: 0.59
      qualifier: on average
      claim: 1
      ours: {of: "S7 both, tcmalloc", over: [S1 glibc, S2 tbbmalloc], metric: wall_s}
    - name: Time, S5 over S1, in some cases
      section: 8.3
      value: 0.6
      qualifier: under
      claim: 2
      ours: {of: S5 small vectors, over: S1 glibc, metric: wall_s}
    - name: Calls to the allocator, S4 over S1
      section: 8.2
      value: 0.87
      claim: 4
      ours: {of: S4 pools, over: S1 glibc, metric: allocations}
