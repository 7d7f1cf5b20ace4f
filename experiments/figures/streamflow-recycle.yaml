extends: streamflow-allocators
description: Time to allocate and free objects that never leave their thread.

set:
  workload: recycle
  recycle.rounds: 10k  # The paper's 10^7 objects for each thread.

plots:
  - {x: workers, by: variant, y: wall_s, xlabel: Threads}

# These compare speeds over a fixed time, since such trials take turns and fixed work cannot.
claims:
  1:
    text: On one thread, Streamflow is faster than every other allocator.
    paper: by 41% (glibc), 59% (Hoard), 48% (Michael) and 14% (tcmalloc)
    absent: Michael's allocator is not among ours.
    set: {workers: 1, recycle.rounds: null, duration: 0.3s}
    tests:
      - {of: "Streamflow, superpages", above: [glibc, Hoard, tcmalloc]}
  2:
    text: On several threads, it beats the allocators that synchronise, and is level with tcmalloc.
    paper: on average by 25% (glibc), 29% (Hoard) and 22% (Michael)
    cores: 8
    absent: Michael's allocator is not among ours.
    set: {workers: [2, 4, 8], recycle.rounds: null, duration: 0.3s}
    premises:
      - {text: Up to 8 threads contend for the allocator., cores: 8}
    tests:
      - {of: "Streamflow, superpages", above: [glibc, Hoard]}
      - {of: "Streamflow, superpages", near: tcmalloc}
    reduced:
      set: {workers: 2}
  3:
    text: The three variants of Streamflow take about the same time.
    paper: no visible difference
    cores: 8
    set: {workers: [2, 4, 8], recycle.rounds: null, duration: 0.3s}
    premises:
      - {text: Up to 8 threads contend for the allocator., cores: 8}
    tests:
      - of: Streamflow, superpages
        near: ["Streamflow, headers", "Streamflow, no headers"]
      - {of: "Streamflow, no headers", near: "Streamflow, headers"}
    reduced:
      set: {workers: 2}

paper:
  caption: >-
    The work grows with the threads, so a level line is ideal. In the paper Streamflow beats the
    allocators that synchronise on every call.
  parameters:
    Objects of a thread:
      paper: 10^7, printed as 107
      section: 4.2.2
      key: recycle.rounds
      ours: of 1,000 objects each
  values:
    - name: Speed over glibc, on one thread
      section: 4.2.2
      value: 1.41
      claim: 1
      ours: {of: "Streamflow, superpages", over: glibc}
    - name: Speed over Hoard, on one thread
      section: 4.2.2
      value: 1.59
      claim: 1
      ours: {of: "Streamflow, superpages", over: Hoard}
    - name: Speed over tcmalloc, on one thread
      section: 4.2.2
      value: 1.14
      claim: 1
      ours: {of: "Streamflow, superpages", over: tcmalloc}
    - {name: "Speed over Michael's, on one thread", section: 4.2.2, value: 1.48}
    - name: Speed over glibc, on several
      section: 4.2.2
      value: 1.25
      qualifier: on average
      claim: 2
      ours: {of: "Streamflow, superpages", over: glibc}
    - name: Speed over Hoard, on several
      section: 4.2.2
      value: 1.29
      qualifier: on average
      claim: 2
      ours: {of: "Streamflow, superpages", over: Hoard}
    - {name: "Speed over Michael's, on several", section: 4.2.2, value: 1.22, qualifier: on average}
