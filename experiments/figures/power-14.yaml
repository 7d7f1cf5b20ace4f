extends: power-malware
description: Scanning for 45,000 and for 90,000 signatures over a day.

# More signatures hardly slow our matcher, so the service times of table 1 stand for them.
sweep: {signatures.service_time: [23us, 26us]}

scales:
  quick:
    set: {duration: 1s, managed.interval: 10ms, capacity: 128}

plots:
  - kind: timeline
    as_day: true
    y: [throughput_per_s, power_w]
    by: variant
    labels: {23us: "23 µs, for 45,000 signatures", 26us: "26 µs, for 90,000"}

claims:
  1:
    text: More signatures lower the throughput and nonblocking's lead, which is gone at 90,000.
    paper: almost the same throughput at 90,000
    cores: 24
    predict: false  # The model does not see what waking costs.
    marks: [stand-in]
    # Flat out, as in power-table1: each set's day is scaled to its own capacity, which would cap
    # every lead.
    set: {workers: 21, chain: false, rate: max, duration: 0.25s}
    tests:
      - of: {variant: [blocking, nonblocking], over: {signatures.service_time: 19us}}
        below: 1
        set: {signatures.service_time: 23us}
      - of: {variant: [blocking, nonblocking], over: {signatures.service_time: 23us}}
        below: 1
        set: {signatures.service_time: 26us}
      - of: {variant: nonblocking, signatures.service_time: 23us, over: {variant: blocking}}
        below: {variant: nonblocking, signatures.service_time: 19us, over: {variant: blocking}}
      - of: {variant: nonblocking, signatures.service_time: 26us, over: {variant: blocking}}
        below: {variant: nonblocking, signatures.service_time: 23us, over: {variant: blocking}}
      - {of: nonblocking, near: blocking, set: {signatures.service_time: 26us}}
    reduced:
      set: {workers: 1, chain: true, capacity: 16}
  2:
    text: With 90,000 signatures, the manager still scans at least as many packets per joule.
    paper: still the highest
    cores: 24
    marks: [stand-in]
    set: {workers: 21, chain: false, signatures.service_time: 26us}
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
      key: signatures.service_time
      ours: which we take to be their rows of table 1
