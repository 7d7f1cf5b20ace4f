extends: thesis-2.1
description: Self and total time of the hot functions of shell_model, a stand-in for LSU3shell.

profile: {with: perf, show: functions}

claims:
  1:
    text: In self time, the allocator has the first function and three of the first five.
    paper: the first three by its table, and four of five by its text
    cores: 8
    tests:  # Three are in the top five if the allocator's third is ahead of the others' third.
      - share: functions.self_s
        of: {in_allocator: true, rank: 1}
        above: {in_allocator: false, rank: 1}
      - share: functions.self_s
        of: {in_allocator: true, rank: 3}
        above: {in_allocator: false, rank: 3}
    reduced: {cores: 2}
    marks: [calibration]
