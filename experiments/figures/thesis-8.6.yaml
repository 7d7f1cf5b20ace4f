extends: thesis-scenarios
description: Peak memory in the seven scenarios, on shell_model, a stand-in for LSU3shell.

plots:
  - title: Stand-in for LSU3shell
    kind: bar
    x: shell_model.dataset
    xlabel: Dataset
    by: variant
    y: peak_rss_bytes

claims:
  1:
    text: &text Small vectors raise peak memory slightly, and all the remedies together lower it slightly.
    paper: &paper slightly, both ways
    cores: 16
    set: {workers: 16}
    tests:  # The thesis does not say whether its original ran on glibc or on tbbmalloc.
      - &raised {metric: peak_rss_bytes, of: S5 small vectors, above: S1 glibc}
      - &slightly {metric: peak_rss_bytes, of: S5 small vectors, near: S1 glibc}
      - {metric: peak_rss_bytes, of: "S7 both, tcmalloc", below: [S1 glibc, S2 tbbmalloc]}
      - {metric: peak_rss_bytes, of: "S7 both, tcmalloc", near: [S1 glibc, S2 tbbmalloc]}
    reduced: {set: {workers: 2}}
    marks: [stand-in]

scales:
  quick:
    claims:
      1:
        text: *text
        paper: *paper
        cores: 16
        set: {workers: 16}
        tests: [*raised, *slightly]
        absent: At this size a malloc's fixed cost outweighs what it saves, so mallocs are compared at `paper`.
        reduced: {set: {workers: 2}}
        marks: [stand-in]

paper:
  caption: >-
    In the thesis small vectors raise the peak slightly, and all the remedies together lower it
    slightly. Its text gives no sizes.
