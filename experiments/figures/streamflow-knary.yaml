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
    absent: Michael's allocator is not among ours.
    marks: [stand-in]
    set: {workers: [2, 4, 8]}
    premises:
      - {text: Up to 8 threads contend for the allocator., cores: 8}
      - text: The trees are built under Hood's work-stealing scheduler.
        unmet: Ours only swaps one subtree in each round, so its remote frees are of another kind.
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

paper:
  caption: >-
    Threads allocate and free at the same time, mostly their own objects. In the paper only tcmalloc
    matches Streamflow, and only on one thread.
  parameters:
    Scheduler: {paper: Hood's, section: 4.2.2, ours: none; threads swap a subtree}
  values:
    - name: Speed over glibc
      section: 4.2.2
      value: 1.88
      qualifier: on average
      claim: 1
      ours: {of: glibc, over: "Streamflow, superpages", metric: wall_s}
    - name: Speed over Hoard
      section: 4.2.2
      value: 1.64
      qualifier: on average
      claim: 1
      ours: {of: Hoard, over: "Streamflow, superpages", metric: wall_s}
    - name: Speed over tcmalloc
      section: 4.2.2
      value: 1.73
      qualifier: on average
      claim: 1
      ours: {of: tcmalloc, over: "Streamflow, superpages", metric: wall_s}
    - {name: Speed over Michael's, section: 4.2.2, value: 1.76, qualifier: on average}
