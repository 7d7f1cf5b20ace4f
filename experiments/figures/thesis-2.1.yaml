description: Busy cores over a run of shell_model, a stand-in for LSU3shell.

set:
  workload: shell_model
  shell_model.dataset: D

scales:
  quick:
    set: {workers: 2, shell_model.scale: 4}
  paper:
    set: {workers: 8, shell_model.scale: 20}

profile: {with: perf, show: cores}
