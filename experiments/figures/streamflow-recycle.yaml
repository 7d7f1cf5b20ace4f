extends: streamflow-allocators
description: Time to allocate and free objects that never leave their thread.

set:
  workload: recycle
  recycle.rounds: 10k  # The paper's 10^7 objects for each thread.

plots:
  - {x: workers, by: variant, y: wall_s, xlabel: Threads}

claims:
  1:
    text: On one thread, Streamflow is faster than every other allocator.
    paper: by 41% (glibc), 59% (Hoard), 48% (Michael) and 14% (tcmalloc)
    absent: Michael's allocator is not available.
    set: {workers: 1}
    tests:
      - {of: "Streamflow, superpages", below: [glibc, Hoard, tcmalloc], metric: wall_s}
  2:
    text: On several threads, it beats the allocators that synchronise, and is level with tcmalloc.
    paper: on average by 25% (glibc), 29% (Hoard) and 22% (Michael)
    cores: 8
    absent: Michael's allocator is not available.
    set: {workers: [2, 4, 8]}
    tests:
      - {of: "Streamflow, superpages", below: [glibc, Hoard], metric: wall_s}
      - {of: "Streamflow, superpages", near: tcmalloc, metric: wall_s}
    reduced:
      set: {workers: 2}
  3:
    text: The three variants of Streamflow take about the same time.
    paper: no visible difference
    cores: 8
    set: {workers: [2, 4, 8]}
    tests:
      - of: Streamflow, superpages
        near: ["Streamflow, headers", "Streamflow, no headers"]
        metric: wall_s
      - {of: "Streamflow, no headers", near: "Streamflow, headers", metric: wall_s}
    reduced:
      set: {workers: 2}
