extends: streamflow-allocators
description: Throughput of a server whose threads free what dead ones allocated.

set:
  workload: larson
  larson.objects: 75k  # As in the paper, about 96.8% of the frees then follow the owner's exit.
  warmup: 0.5s  # Heaps grow as the first objects are replaced, and new huge pages are slow to touch.

scales:
  quick:
    set: {duration: 0.2s}
  paper:
    set: {duration: 5s}

plots:
  - {x: workers, by: variant, y: throughput_per_s, xlabel: Threads}

claims:
  1:
    text: On one thread, Streamflow is slower than tcmalloc and faster than Hoard.
    paper: 56% faster than Hoard
    set: {workers: 1}
    tests:
      - {of: "Streamflow, superpages", below: tcmalloc}
      - {of: "Streamflow, superpages", above: Hoard}
  2:
    text: On several threads, Streamflow is faster than every other allocator.
    paper: on average 2.5 times (Hoard), 4.53 times (glibc), 3.5 times (Michael) and 67% (tcmalloc)
    cores: 8
    absent: Michael's allocator is not available.
    set: {workers: [2, 4, 8]}
    tests:
      - {of: "Streamflow, superpages", above: [glibc, Hoard, tcmalloc]}
    reduced:
      set: {workers: 2}
  3:
    text: Streamflow's throughput grows almost linearly with the threads.
    paper: almost linear
    cores: 8
    set: {workers: 8}
    # "Almost" is taken as at least 80% of the ideal speedup.
    tests:
      - {of: {variant: "Streamflow, superpages", over: {workers: 1}}, above: 6.4}
    reduced:
      set: {workers: 2}
      tests:
        - {of: {variant: "Streamflow, superpages", over: {workers: 1}}, above: 1.6}
  4:
    text: Without headers, there are fewer minor faults and throughput is higher.
    paper: from 51,000 faults to 3,200, and 15% faster
    cores: 8
    set: {workers: 8}
    tests:
      - {of: "Streamflow, no headers", below: "Streamflow, headers", metric: minor_faults}
      - {of: "Streamflow, no headers", above: "Streamflow, headers"}
    reduced:
      set: {workers: 2}
