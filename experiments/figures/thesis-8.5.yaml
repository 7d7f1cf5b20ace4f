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
    marks: [stand-in]
  5:
    text: Pools that the threads share are slower than a pool for each thread.
    paper: a huge loss
    cores: 16
    set: {workers: 16, shell_model.dataset: A}
    tests:
      - {metric: wall_s, of: {variant: S4 pools, shell_model.shared_pool: true}, above: S4 pools}
    reduced: *two
    marks: [stand-in]
