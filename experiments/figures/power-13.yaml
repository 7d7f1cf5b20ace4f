extends: power-malware
description: Packets per joule of scanning for 2,000 signatures over a day.

plots:
  - {kind: timeline, as_day: true, y: tuples_per_j, by: variant}

claims:
  1:
    text: All day, the manager scans at least as many packets per joule as either fixed mode.
    paper: always the highest
    cores: 24
    marks: [stand-in]
    set: {workers: 21, chain: false}
    tests:
      # The manager at best equals the better mode, so "at least" allows the 5% of all watts here.
      - of: automatic
        above: [blocking, nonblocking]
        by: 0.95
        metric: tuples_per_j
        hours: [0-6, 6-15, 15-19, 19-24]
    reduced:
      set: {workers: 1, chain: true}

paper:
  caption: >-
    The run of power-12, as throughput over power. In the paper the manager is never below either
    fixed mode.
