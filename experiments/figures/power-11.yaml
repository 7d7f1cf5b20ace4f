extends: power-day
description: Protocol identification over a day.

set: {workload: protocol}

scales:
  quick:
    set: {chain: true}
    with_cores:
      6: {set: {chain: false}}  # The manager needs a physical core for each of three threads.
  paper:
    set: {chain: false}

plots:
  - kind: timeline
    as_day: true
    y: [throughput_per_s, power_w, nonblocking_channels]
    by: variant

claims:
  1:
    text: At the day's peak, the manager is as fast as nonblocking, and both beat blocking.
    paper: up to 33.28% above blocking
    cores: 3
    marks: [stand-in]
    set: {chain: false}
    premises:
      - text: At the peak, blocking cannot take the offered rate.
        tests:
          - {of: blocking, below: 0.99, per: offered_per_s, hours: 16-18}
    tests:
      - {of: automatic, near: nonblocking, hours: 16-18}
      # Policies that both keep the rate still differ a little, by where the samples fall.
      - {of: [automatic, nonblocking], above: blocking, by: 1.01, hours: 16-18}
    reduced:
      set: {chain: true}
  2:
    text: Off the peak, the manager draws the power of blocking, and both less than nonblocking.
    paper: up to 11% below nonblocking
    cores: 3
    marks: [stand-in]
    set: {chain: false}
    premises:
      - text: Off the peak, blocking keeps up.
        tests:
          - {of: blocking, above: 0.9, per: offered_per_s, hours: [0-14, 20-24]}
    tests:
      # Half of the paper's 11%, or nonblocking would be near as well.
      - {of: automatic, near: blocking, within: 5%, metric: power_w, hours: [0-14, 20-24]}
      - {of: [automatic, blocking], below: nonblocking, metric: power_w, hours: [0-14, 20-24]}
    reduced:
      set: {chain: true}

paper:
  caption: >-
    In the paper the manager turns channels nonblocking when the rate rises, and back when it falls.
    So it has the speed of one mode and the power of the other.
  values:
    - name: Throughput, automatic over blocking
      section: 4.2.1
      value: 1.3328
      qualifier: up to
      claim: 1
      ours: {of: automatic, over: blocking, hours: 16-18}
    - name: Power, automatic over nonblocking, at its lowest
      section: 4.2.1
      value: 0.89
      claim: 2
      ours: {of: automatic, over: nonblocking, metric: power_w, hours: [0-14, 20-24]}
