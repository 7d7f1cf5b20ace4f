extends: thesis-scenarios
description: Minor page faults in the seven scenarios, on shell_model, a stand-in for LSU3shell.

plots:
  - title: Stand-in for LSU3shell
    kind: bar
    x: shell_model.dataset
    xlabel: Dataset
    by: variant
    y: minor_faults

paper:
  caption: The thesis shows these counts, and its text says nothing about them.
