extends: power-malware
description: Scanning for 2,000 signatures over a day.

plots:
  - kind: timeline
    as_day: true
    y: [throughput_per_s, power_w, nonblocking_channels]
    by: variant

claims:
  1:
    text: The manager is as fast as nonblocking all day, and blocking falls behind at the peak.
    paper: blocking lags from 15:00 to 22:00
    cores: 24
    marks: [stand-in]
    set: {workers: 21, chain: false}
    premises:
      - text: At the peak, blocking cannot take the offered rate.
        tests:
          - {of: blocking, below: 0.99, per: offered_per_s, hours: 16-18}
    tests:
      - {of: automatic, near: nonblocking, hours: [0-6, 6-15, 15-19, 19-24]}
      # Policies that both keep the rate still differ a little, by where the samples fall.
      - {of: [automatic, nonblocking], above: blocking, by: 1.01, hours: 16-18}
    reduced:
      set: {workers: 1, chain: true}
  2:
    text: While blocking keeps up, the manager draws the same power as blocking.
    paper: the same watts
    cores: 24
    marks: [stand-in]
    set: {workers: 21, chain: false}
    premises:
      - text: Off the peak, blocking keeps up.
        tests:
          - {of: blocking, above: 0.9, per: offered_per_s, hours: [0-6, 6-15, 19-24]}
    tests:
      # 5%, as for all watts here: a package's idle power leaves only small differences.
      - {of: automatic, near: blocking, within: 5%, metric: power_w, hours: [0-6, 6-15, 19-24]}
    reduced:
      set: {workers: 1, chain: true}

paper:
  caption: >-
    In the paper blocking cannot take the rate from hour 15 to 22. The manager can, and draws the
    power of blocking for the rest of the day.
  parameters:
    Overload of blocking:
      paper: hours 15 to 22
      section: 4.2.2
      ours: around the peak at 17:00, as far as it is slower
