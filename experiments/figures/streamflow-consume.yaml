extends: streamflow-allocators
description: Time for consumers to free the objects of one producer.

set:
  workload: consume

# The producer is one more thread.
scales:
  quick:
    set: {consume.rounds: 1000}
    sweep: {workers: [1, 2, 3]}
    with_cores:
      8:
        sweep: {workers: [1, 2, 4, 7]}
  paper:
    set: {consume.rounds: 5000}

plots:
  - {x: workers, by: variant, y: wall_s, yscale: log, xlabel: Consumers}

claims:
  1:
    text: Streamflow is faster than every other allocator.
    paper: on average 77% (glibc), 5.1 times (Hoard), 1.8 times (Michael) and 2 times (tcmalloc)
    cores: 8
    absent: Michael's allocator is not among ours.
    set: {workers: [1, 2, 4, 7]}
    premises:
      - {text: Up to 8 threads contend for the allocator., cores: 8}
    tests:
      - {of: "Streamflow, superpages", below: [glibc, Hoard, tcmalloc], metric: wall_s}
    reduced:
      set: {workers: 1}
  2:
    text: The time grows almost linearly with the consumers, since the producer is the bottleneck.
    paper: almost linear
    cores: 3
    tests:
      # "Almost" is taken as a factor of 0.8 either way, as in streamflow-larson.
      - of: {variant: "Streamflow, superpages", workers: 2, over: {workers: 1}}
        near: 2
        within: 25%
        metric: wall_s

paper:
  caption: >-
    Every free is remote, and the one producer sets the pace. In the paper Streamflow leads
    throughout, with one atomic operation for a free.
  values:
    - name: Speed over glibc
      section: 4.2.2
      value: 1.77
      qualifier: on average
      claim: 1
      ours: {of: glibc, over: "Streamflow, superpages", metric: wall_s}
    - name: Speed over Hoard
      section: 4.2.2
      value: 5.1
      qualifier: on average
      claim: 1
      ours: {of: Hoard, over: "Streamflow, superpages", metric: wall_s}
    - name: Speed over tcmalloc
      section: 4.2.2
      value: 2
      qualifier: on average
      claim: 1
      ours: {of: tcmalloc, over: "Streamflow, superpages", metric: wall_s}
    - {name: Speed over Michael's, section: 4.2.2, value: 1.8, qualifier: on average}
