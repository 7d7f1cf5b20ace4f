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
    premises:
      - {text: A node's threads contend for the malloc's locks., cores: 16}
    tests:
      - metric: voluntary_switches
        of: S1 glibc
        above: [S2 tbbmalloc, S3 tcmalloc]
        by: 10  # "Far more" is an order of magnitude. The counts depend on a run's length.
    reduced: {set: {workers: 2}}
    marks: [stand-in]

paper:
  caption: In the thesis glibc's threads wait so often that the axis has to be logarithmic.
  values:
    - name: Voluntary switches on A, glibc over the bound for the others
      section: 8.1
      value: 6279M / 40000
      qualifier: over
      claim: 1
      ours:
        of: S1 glibc
        over: [S2 tbbmalloc, S3 tcmalloc]
        metric: voluntary_switches
        set: {shell_model.dataset: A}
