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

claims:
  1:
    text: Most allocations are of 64 bytes or less.
    paper: the vast majority
    tests:
      - {share: sizes.allocations, of: {size: [0-8 B, 9-16 B, 17-32 B, 33-64 B]}, above: 50%}
    marks: [calibration]
