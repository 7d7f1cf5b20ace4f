extends: streamflow-allocators
description: Time to build and free trees, mostly within one thread.

set:
  workload: knary

scales:
  quick:
    set: {knary.rounds: 300}
  paper:
    set: {knary.rounds: 2000}

plots:
  - {x: workers, by: variant, y: wall_s, xlabel: Threads}

# The original runs under Hood's work-stealing scheduler, which ours only imitates.
claims:
  1:
    text: On several threads, Streamflow is faster than every other allocator.
    paper: on average by 88% (glibc), 64% (Hoard), 73% (tcmalloc) and 76% (Michael)
    cores: 8
    absent: Michael's allocator is not available.
    marks: [stand-in]
    set: {workers: [2, 4, 8]}
    tests:
      - {of: "Streamflow, superpages", below: [glibc, Hoard, tcmalloc], metric: wall_s}
    reduced:
      set: {workers: 2}
  2:
    text: On one thread, Streamflow is level with tcmalloc.
    paper: similar
    marks: [stand-in]
    set: {workers: 1}
    tests:
      - {of: "Streamflow, superpages", near: tcmalloc, metric: wall_s}
