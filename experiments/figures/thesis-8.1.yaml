extends: thesis-runs
description: Time and memory of each malloc on dataset A of shell_model, a stand-in for LSU3shell.

set: {shell_model.dataset: A}

# The thesis also has litemalloc, LLAlloc and SuperMalloc, which Debian does not package.
sweep:
  allocator: [glibc, jemalloc, tbb, tcmalloc, mimalloc]

plots:
  - title: Stand-in for LSU3shell
    kind: bar
    x: allocator
    y: wall_s
    xlabel: &absent Malloc (litemalloc, LLAlloc and SuperMalloc are absent)
    labels: &names {tbb: tbbmalloc, mimalloc: mimalloc (extra)}
  - title: Stand-in for LSU3shell
    kind: bar
    x: allocator
    y: peak_rss_bytes
    xlabel: *absent
    labels: *names

claims:
  1:
    text: tcmalloc is the fastest malloc, except at times for LLAlloc.
    paper: the clear winner
    cores: 16
    set: {workers: 16}
    tests:
      - metric: wall_s
        of: {allocator: tcmalloc}
        below: {allocator: [glibc, jemalloc, tbb]}
    reduced: &two {set: {workers: 2}}
    absent: headrace has no litemalloc or SuperMalloc.
    marks: [stand-in]
  2:
    text: glibc and jemalloc are the slowest mallocs.
    paper: no number given; jemalloc was not slow on its Xeon cluster
    cores: 16
    set: {workers: 16}
    tests:
      - metric: wall_s
        of: {allocator: [glibc, jemalloc]}
        above: {allocator: [tbb, tcmalloc]}
    reduced: *two
    absent: &three headrace has no litemalloc, LLAlloc or SuperMalloc.
    marks: [stand-in]
  3:
    text: LLAlloc takes more memory than the other mallocs.
    paper: almost 4 times as much
    cores: 16
    absent: headrace has no LLAlloc.
  4:
    text: litemalloc, SuperMalloc and tbbmalloc take about the same time.
    paper: similar
    cores: 16
    absent: headrace has no litemalloc or SuperMalloc.
  5:
    text: glibc and jemalloc make far more voluntary context switches than the other mallocs.
    paper: 6.28e9 and 3.96e9, against under 40,000
    cores: 16
    set: {workers: 16}
    tests:
      - metric: voluntary_switches
        of: {allocator: [glibc, jemalloc]}
        above: {allocator: [tbb, tcmalloc]}
        by: 10  # "Far more" is an order of magnitude. The counts depend on a run's length.
    reduced: *two
    absent: *three
    marks: [stand-in]
