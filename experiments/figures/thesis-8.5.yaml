extends: thesis-scenarios
description: Elapsed time in the seven scenarios, on shell_model, a stand-in for LSU3shell.

variants:
  shared pools: {allocator: glibc, shell_model.pool: true, shell_model.shared_pool: true}

plots:
  - title: Stand-in for LSU3shell
    kind: bar
    where: {shell_model.shared_pool: false}
    x: shell_model.dataset
    xlabel: Dataset
    by: variant
    y: wall_s
  - title: Stand-in, dataset D (extra)
    kind: bar
    where: {variant: [S4 pools, shared pools], shell_model.dataset: D}
    x: variant
    xlabel: Pools
    labels: {S4 pools: thread-local (S4), shared pools: shared}
    y: wall_s
