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
    absent: Michael's allocator is not among ours.
    set: {workers: [2, 4, 8]}
    premises:
      - {text: Up to 8 threads contend for the allocator., cores: 8}
    tests:
      - {of: "Streamflow, superpages", above: [glibc, Hoard, tcmalloc]}
    reduced:
      set: {workers: 2}
  3:
    text: Streamflow's throughput grows almost linearly with the threads.
    paper: almost linear
    cores: 8
    set: {workers: 8}
    premises:
      - {text: Up to 8 threads contend for the allocator., cores: 8}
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
    premises:
      - {text: Up to 8 threads contend for the allocator., cores: 8}
    tests:
      - {of: "Streamflow, no headers", below: "Streamflow, headers", metric: minor_faults}
      - {of: "Streamflow, no headers", above: "Streamflow, headers"}
    reduced:
      set: {workers: 2}

paper:
  caption: >-
    The paper credits Streamflow's lead to adopting the blocks of dead threads. Its mean gain over
    tcmalloc, 67%, lies outside its own range of 1.9 to 2.6 times.
  parameters:
    Frees after the owner's exit:
      paper: 96.8%
      section: 4.2.2
      key: larson.objects
      ours: which gives about that
  values:
    - name: Speed over Hoard, on one thread
      section: 4.2.2
      value: 1.56
      claim: 1
      ours: {of: "Streamflow, superpages", over: Hoard}
    - name: Speed over glibc
      section: 4.2.2
      value: 4.53
      qualifier: on average
      claim: 2
      ours: {of: "Streamflow, superpages", over: glibc}
    - name: Speed over Hoard
      section: 4.2.2
      value: 2.5
      qualifier: on average
      claim: 2
      ours: {of: "Streamflow, superpages", over: Hoard}
    - name: Speed over tcmalloc
      section: 4.2.2
      value: 1.67
      qualifier: on average
      claim: 2
      ours: {of: "Streamflow, superpages", over: tcmalloc}
    - {name: Speed over Michael's, section: 4.2.2, value: 3.5, qualifier: on average}
    - name: Speed over Hoard, on 8 threads
      section: 4.2.2
      value: 5.5
      qualifier: over
      ours: {of: "Streamflow, superpages", over: Hoard, set: {workers: 8}}
    - name: Minor faults, without headers over with
      section: 4.2.2
      value: 3.2k / 51k
      claim: 4
      ours: {of: "Streamflow, no headers", over: "Streamflow, headers", metric: minor_faults}
    - name: Speed, without headers over with
      section: 4.2.2
      value: 1.15
      claim: 4
      ours: {of: "Streamflow, no headers", over: "Streamflow, headers"}
