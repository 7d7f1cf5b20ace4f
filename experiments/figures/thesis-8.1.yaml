description: Time and memory under each malloc, on dataset A of shell_model, a stand-in for LSU3shell.

# The thesis also has litemalloc, LLAlloc and SuperMalloc, which Debian does not package. Its
# chapter 2 had already gone back to buffers of exact size.
set:
  workload: shell_model
  shell_model: {dataset: A, exact_buffers: true}

sweep:
  allocator: [glibc, jemalloc, tbb, tcmalloc, mimalloc]

scales:
  quick:
    set: {workers: 2, shell_model.scale: 0.5}
  paper:
    set: {workers: 16, shell_model.scale: 100}

plots:
  - title: Stand-in for LSU3shell
    kind: bar
    x: allocator
    y: wall_s
    xlabel: &absent Malloc (litemalloc, LLAlloc and SuperMalloc are absent)
    labels: &names {tbb: tbbmalloc, mimalloc: mimalloc (extra)}
  - title: Stand-in for LSU3shell
    kind: bar
    x: allocator
    y: peak_rss_bytes
    xlabel: *absent
    labels: *names
