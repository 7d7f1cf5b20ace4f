extends: windflow-skyline
description: Throughput of the skyline query under several nestings, and the threads of each.

set:
  pattern: win_farm.pane_farm
  fusion: 1  # One collector, and emitters that are not merged.

# In WF(PF(a,b),n), a is first_workers, b is second_workers and n is workers.
scales:
  quick:
    variants:
      PF(1,2): {pattern: pane_farm, workers: 2}
      WF(PF(1,1),2): {workers: 2, inner_fusion: 1}
      WF(PF(2,2),2): {first_workers: 2, second_workers: 2, workers: 2, inner_fusion: 2}
    with_cores:
      24:
        variants:
          PF(1,20): {pattern: pane_farm, workers: 20}
          WF(PF(2,2),4): {first_workers: 2, second_workers: 2, workers: 4, inner_fusion: 2}
      64:
        variants: &named  # Those that the paper's text names.
          PF(1,60): {pattern: pane_farm, workers: 60}
          WF(PF(1,1),25): {workers: 25, inner_fusion: 1}
          WF(PF(2,3),10): {first_workers: 2, second_workers: 3, workers: 10, inner_fusion: 2}
          WF(PF(2,4),8): {first_workers: 2, second_workers: 4, workers: 8, inner_fusion: 2}
    prediction:
      set: {predict.cores: 64, wait: spin, repeats: 3}
      variants: *named
  paper:
    variants: *named

plots:
  - {x: variant, y: throughput_per_s, kind: bar, annotate: threads, xlabel: Nesting}

claims:
  1:
    text: WF(PF(2,3),10) and WF(PF(2,4),8) beat a pane_farm alone on all the cores.
    paper: about 35% faster, and up to 37%
    cores: 64
    marks: [stand-in]
    tests:
      - of:
          - {first_workers: 2, second_workers: 3, workers: 10, inner_fusion: 2}
          - {first_workers: 2, second_workers: 4, workers: 8, inner_fusion: 2}
        above: {pattern: pane_farm, workers: 60}

paper:
  caption: >-
    Replicas that are parallel inside need a less wide emitter. The number on a bar is its threads.
  parameters:
    Fusion: {paper: "level 2 inside, and one collector", section: VI-B-3, ours: the same}
  values:
    - name: WF(PF(2,3),10) over a pane_farm alone
      section: VI-B-3
      value: 1.35
      qualifier: about
      ours:
        of: {first_workers: 2, second_workers: 3, workers: 10, inner_fusion: 2}
        over: {pattern: pane_farm, workers: 60}
    - name: WF(PF(2,4),8) over a pane_farm alone
      section: VI-B-3
      value: 1.35
      qualifier: about
      ours:
        of: {first_workers: 2, second_workers: 4, workers: 8, inner_fusion: 2}
        over: {pattern: pane_farm, workers: 60}
