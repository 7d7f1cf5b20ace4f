extends: thesis-scenarios
description: Peak memory in the seven scenarios, on shell_model, a stand-in for LSU3shell.

scales:
  quick:
    set: {repeats: 1}  # It varies little between trials.

plots:
  - title: Stand-in for LSU3shell
    kind: bar
    x: shell_model.dataset
    xlabel: Dataset
    by: variant
    y: peak_rss_bytes
