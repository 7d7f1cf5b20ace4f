extends: power-malware
description: Scanning for 45,000 and for 90,000 signatures over a day.

sweep: {signatures.count: [45k, 90k]}

plots:
  - kind: timeline
    as_day: true
    y: [throughput_per_s, power_w]
    by: variant
    labels: {45k: "45,000 signatures", 90k: "90,000 signatures"}

claims:
  1:
    text: More signatures lower the throughput and nonblocking's lead, which is gone at 90,000.
    paper: almost the same throughput at 90,000
    cores: 24
    predict: false  # The model does not see what waking costs.
    marks: [stand-in]
    # Flat out, as in power-table1: each set's day is scaled to its own capacity, which would cap
    # every lead at the same 50%.
    set: {workers: 21, chain: false, rate: max, duration: 0.25s}
    premises:
      - text: A worker takes 19 to 26 µs for a packet.
        unmet: No key sets that time, and our matcher is many times faster.
    tests:
      - of: {variant: [blocking, nonblocking], signatures.count: 45k, over: {signatures.count: 2k}}
        below: 1
      - of: {variant: [blocking, nonblocking], signatures.count: 90k, over: {signatures.count: 45k}}
        below: 1
      - of: {variant: nonblocking, signatures.count: 45k, over: {variant: blocking}}
        below: {variant: nonblocking, signatures.count: 2000, over: {variant: blocking}}
      - of: {variant: nonblocking, signatures.count: 90k, over: {variant: blocking}}
        below: {variant: nonblocking, signatures.count: 45k, over: {variant: blocking}}
      - {of: nonblocking, near: blocking, set: {signatures.count: 90k}}
    reduced:
      set: {workers: 1, chain: true}
  2:
    text: With 90,000 signatures, the manager still scans at least as many packets per joule.
    paper: still the highest
    cores: 24
    marks: [stand-in]
    set: {workers: 21, chain: false, signatures.count: 90k}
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
    In the paper more signatures narrow the gap between the modes, and at 90,000 it is almost gone.
  parameters:
    Signatures:
      paper: 45,000 and 90,000 of ClamAV's
      section: 4.2.3
      key: signatures.count
      ours: made up
