description: Busy cores over a run of shell_model, a stand-in for LSU3shell.

set:
  workload: shell_model
  shell_model.dataset: D

scales:
  quick:
    set: {workers: 2, shell_model.scale: 4}
    with_cores:
      8:
        set: {workers: 8, shell_model.scale: 10}
  paper:
    set: {workers: 8, shell_model.scale: 20}

profile: {with: perf, show: cores}

claims:
  1:
    text: The serial part takes under 1.5% of the elapsed time.
    paper: under 1.5%
    cores: 8
    tests:  # Serial is where the busy cores round to one or none.
      - {share: cores.interval_s, of: {busy_cores: {below: 1.5}}, below: 1.5%}
    reduced: {cores: 2}
    marks: [calibration]
