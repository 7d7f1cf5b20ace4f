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
    premises:
      - {text: A node's threads contend for the malloc's locks., cores: 16}
    tests:
      - metric: wall_s
        of: {allocator: tcmalloc}
        below: {allocator: [glibc, jemalloc, tbb]}
    reduced: &two {set: {workers: 2}}
    absent: headrace has no litemalloc or SuperMalloc.
    marks: [stand-in]
  2:
    text: jemalloc is slower than tbbmalloc and tcmalloc.
    paper: very slow on BlueWaters, where it waited on locks, but not on a Xeon cluster
    cores: 16
    set: {workers: 16}
    premises:
      - text: jemalloc's threads wait on its locks.
        tests:
          - metric: voluntary_switches
            of: {allocator: jemalloc}
            above: {allocator: tcmalloc}
            by: 10
    tests:
      - {metric: wall_s, of: {allocator: jemalloc}, above: {allocator: [tbb, tcmalloc]}}
    reduced: *two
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
    premises:
      - {text: A node's threads contend for the malloc's locks., cores: 16}
    tests:
      - metric: voluntary_switches
        of: {allocator: [glibc, jemalloc]}
        above: {allocator: [tbb, tcmalloc]}
        by: 10  # "Far more" is an order of magnitude. The counts depend on a run's length.
    reduced: *two
    absent: headrace has no litemalloc, LLAlloc or SuperMalloc.
    marks: [stand-in]

paper:
  caption: >-
    The thesis finds tcmalloc the clear winner, jemalloc slow, and LLAlloc fast but large. Its text
    does not tell the four datasets apart, and gives no times.
  values:
    - name: Voluntary switches of glibc over the bound for the others
      section: 8.1
      value: 6279M / 40000
      qualifier: over
      claim: 5
      ours: {of: {allocator: glibc}, over: {allocator: [tbb, tcmalloc]}, metric: voluntary_switches}
    - name: Voluntary switches of jemalloc over the bound for the others
      section: 8.1
      value: 3964M / 40000
      qualifier: over
      claim: 5
      ours:
        of: {allocator: jemalloc}
        over: {allocator: [tbb, tcmalloc]}
        metric: voluntary_switches
    - {name: Memory of LLAlloc over the others, section: 8.1, value: 4, qualifier: about}
