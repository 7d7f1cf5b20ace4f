extends: thesis-scenarios
description: Voluntary switches in the seven scenarios, on shell_model, a stand-in for LSU3shell.

plots:
  - title: Stand-in for LSU3shell
    kind: bar
    x: shell_model.dataset
    xlabel: Dataset
    by: variant
    y: voluntary_switches
    yscale: log

claims:
  1:
    text: glibc makes far more voluntary context switches than tbbmalloc and tcmalloc.
    paper: 6.28e9 against under 40,000, on dataset A
    cores: 16
    set: {workers: 16}
    tests:
      - metric: voluntary_switches
        of: S1 glibc
        above: [S2 tbbmalloc, S3 tcmalloc]
        by: 10  # "Far more" is an order of magnitude. The counts depend on a run's length.
    reduced: {set: {workers: 2}}
    marks: [stand-in]
