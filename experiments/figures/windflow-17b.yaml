extends: windflow-skyline
description: Throughput of the skyline query under a pane_farm, alone and nested in a win_farm.

variants:
  WF(PF(1,1),n): {pattern: win_farm.pane_farm, inner_fusion: 1}
  PF(1,n): {pattern: pane_farm, fusion: 1}

# Both take n + 4 threads. Nested, a pane lasts gcd(1 s, n * 10 ms), so the line is jagged.
scales:
  quick:
    prediction:
      set: {predict.cores: 64, wait: spin, repeats: 3}
      sweep: {workers: [1, 5, 15, 25, 30, 31, 45]}
    sweep: {workers: [1, 2]}
    with_cores:
      24: {sweep: {workers: [1, 5, 10, 20]}}
      64: {sweep: {workers: [1, 10, 25, 45, 60]}}
  paper:
    sweep: {workers: [1, 5, 10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60]}

plots:
  - {x: workers, y: throughput_per_s, by: variant, xlabel: Replicas n, xscale: linear}

claims:
  1:
    text: Below 30 replicas the nested pane_farm beats the plain one, and it is best near 25.
    paper: higher below 30 replicas, with its peak around 25
    cores: 29
    marks: [stand-in]
    tests:
      - of: WF(PF(1,1),n)
        above: PF(1,n)
        set: {workers: [5, 15, 25]}
      - of: {variant: "WF(PF(1,1),n)", workers: 25}
        above: {variant: "WF(PF(1,1),n)", workers: [5, 15]}
    reduced:
      # One of two nested replicas has every other window, and panes of 20 ms. So it counts
      # windows a second: by tuples it would win just for having half as many windows.
      set: {workers: 1, chain: true}
      tests:
        - of: {variant: "PF(1,n)", window.slide: 20ms}
          above: PF(1,n)
          metric: results_out
          per: wall_s
  2:
    text: Past 30 replicas the nested pane_farm slows down, because its emitter cannot keep up.
    paper: a quick drop
    cores: 35
    marks: [stand-in]
    absent: >-
      The cause is not tested. A fall may also come from the panes, which last 100 ms with 30
      replicas and 10 ms with 31.
    tests:
      - of: {variant: "WF(PF(1,1),n)", workers: 31}
        below: {variant: "WF(PF(1,1),n)", workers: 30}

paper:
  caption: >-
    Nesting lengthens the panes. In the paper that wins below 30 replicas; beyond, the emitter
    cannot send each tuple to so many.
  values:
    - name: Nested, at its peak
      section: VI-B-3
      value: 25
      qualifier: about
      unit: replicas
      plot: 1
      axis: x
    - {name: End of its lead, section: VI-B-3, value: 30, unit: replicas, plot: 1, axis: x}
