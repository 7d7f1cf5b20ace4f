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
    absent: Michael's allocator is not available.
    set: {workers: [1, 2, 4, 7]}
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
