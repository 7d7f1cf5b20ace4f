description: Allocations by size and call site in shell_model, a stand-in for LSU3shell.

set:
  workload: shell_model
  shell_model.dataset: A  # heaptrack unwinds the stack of every allocation, so the run is small.

scales:
  quick:
    set: {shell_model.scale: 0.25}
  paper:
    set: {shell_model.scale: 10}

profile: {with: heaptrack, show: sizes}
