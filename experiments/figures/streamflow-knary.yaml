extends: streamflow-allocators
description: Time to go through trees of tasks, which threads steal from each other.

set:
  workload: knary

scales:
  quick:
    set: {knary.rounds: 200}
  paper:
    set: {knary.rounds: 2000}

plots:
  - {x: workers, by: variant, y: wall_s, xlabel: Threads}

# These compare speeds over a fixed time, since such trials take turns and fixed work cannot.
claims:
  1:
    text: On several threads, Streamflow is faster than every other allocator.
    paper: on average by 88% (glibc), 64% (Hoard), 73% (tcmalloc) and 76% (Michael)
    cores: 8
    absent: Michael's allocator is not among ours.
    marks: [stand-in]
    set: {workers: [2, 4, 8], knary.rounds: null, duration: 0.3s}
    premises:
      - {text: Up to 8 threads contend for the allocator., cores: 8}
    tests:
      - {of: "Streamflow, superpages", above: [glibc, Hoard, tcmalloc]}
    reduced:
      set: {workers: 2}
  2:
    text: On one thread, Streamflow is level with tcmalloc.
    paper: similar
    marks: [stand-in]
    set: {workers: 1, knary.rounds: null, duration: 0.3s}
    tests:
      - {of: "Streamflow, superpages", near: tcmalloc}

paper:
  caption: >-
    Threads allocate and free at the same time, mostly their own objects. In the paper only tcmalloc
    matches Streamflow, and only on one thread.
  parameters:
    Scheduler: {paper: Hood's, section: 4.2.2, ours: our own work stealing}
  values:
    - name: Speed over glibc
      section: 4.2.2
      value: 1.88
      qualifier: on average
      claim: 1
      ours: {of: "Streamflow, superpages", over: glibc}
    - name: Speed over Hoard
      section: 4.2.2
      value: 1.64
      qualifier: on average
      claim: 1
      ours: {of: "Streamflow, superpages", over: Hoard}
    - name: Speed over tcmalloc
      section: 4.2.2
      value: 1.73
      qualifier: on average
      claim: 1
      ours: {of: "Streamflow, superpages", over: tcmalloc}
    - {name: Speed over Michael's, section: 4.2.2, value: 1.76, qualifier: on average}
