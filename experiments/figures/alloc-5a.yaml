description: Rate at which a farm multicasts 64-byte tokens, under a wrapper or a shared_ptr.

set:
  workload: multicast
  chain: true  # The one message that the generator makes is the one that is multicast.
  batch: 1
  rate: max
  wait: spin

variants:
  wrap-std: {ownership: wrapper, allocator: glibc}
  shp-std: {ownership: shared_ptr, allocator: glibc}
  shp-static: {ownership: shared_ptr, allocator: static}

# The static allocator must know the stream's length, so all series send the same tuples.
scales:
  quick:
    set: {workers: 4, capacity: 4096, tuples: 1500k}
    sweep: {multicast.group: [1, 2, 4]}
    with_cores:
      8:
        set: {workers: 7}
        sweep: {multicast.group: [1, 2, 4, 7]}
      24:  # As in the paper, the generator has no core of its own among 24.
        set: {workers: 24}
        sweep: {multicast.group: [1, 4, 8, 16, 24]}
  paper:
    set: {workers: 24, capacity: 264k, tuples: 10M, repeats: 20}
    sweep: {multicast.group: [1, 2, 4, 8, 12, 16, 20, 24]}

plots:
  - x: multicast.group
    y: throughput_per_s
    by: variant
    xlabel: Multicast group size
    xscale: linear

# Each is tested at every group size of the figure.
claims:
  1:
    text: The wrapper multicasts faster than a shared_ptr, whichever allocator serves that.
    paper: faster, by a margin that the text does not give
    cores: 24
    predict: false  # The model does not see contention.
    set: {workers: 24}
    premises:
      - {text: "Many workers share each token, and contend for its count.", cores: 24}
    tests:
      - {of: wrap-std, above: [shp-std, shp-static]}
    reduced:
      set: {workers: 1, multicast.group: 1, tuples: 3M}
  2:
    text: Preallocating all memory makes a shared_ptr hardly any faster.
    paper: 1-2% faster
    cores: 24
    predict: false  # The model does not see contention.
    set: {workers: 24}
    premises:
      - {text: "Many workers share each token, and contend for its count.", cores: 24}
    tests:
      # The paper counts 6% as a gain, so 10% would be too wide.
      - {of: shp-static, near: shp-std, within: 5%}
    reduced:
      set: {workers: 1, multicast.group: 1, tuples: 3M}

paper:
  citation: "Torquati et al. 2017: allocation in window patterns, on 24 cores"
  caption: >-
    The paper finds shared pointers slower than its wrapper. Preallocating gains them almost
    nothing, so it blames their wider queue slots and atomic copies.
  parameters:
    Token: {paper: 64 bytes, section: 5, ours: "64 bytes, and a header of 24"}
    Workers: {paper: 24, section: 5, key: workers}
    Group sizes: {paper: not in the text, section: 5.1, key: multicast.group}
    Queue slots: {paper: 264K, section: 5, key: capacity}
  values:
    - name: shp-static over shp-std, at least
      section: 5.1
      value: 1.01
      claim: 2
      ours: {of: shp-static, over: shp-std}
    - name: shp-static over shp-std, at most
      section: 5.1
      value: 1.02
      claim: 2
      ours: {of: shp-static, over: shp-std}
