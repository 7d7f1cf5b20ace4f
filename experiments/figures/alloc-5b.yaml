extends: alloc-trading
description: Throughput of the trading application under five ways to allocate and share tuples.

variants:
  wrap_static: {ownership: wrapper, allocator: static}
  wrap_ff: {ownership: wrapper, allocator: slab}
  wrap_std: {ownership: wrapper, allocator: glibc}
  shp_std: {ownership: shared_ptr, allocator: glibc}
  cpy_ff: {ownership: copy, allocator: slab}
  wrap_ff, batched (extra): {ownership: wrapper, allocator: slab, batch: 64}

# The full fit can hide what allocation costs, so the second panel fits only four points.
scales:
  quick:
    prediction:  # With the keys of a machine of 24 cores.
      set:
        predict.cores: 24
        chain: false
        external_allocator: malloc
        keys: 284
        time_step: 10us
        tuples: 30k
        repeats: 3
      sweep: {workers: [1, 8, 9, 19]}
      variants:
        wrap_static: {ownership: wrapper, allocator: static}
        wrap_ff: {ownership: wrapper, allocator: slab}
        wrap_std: {ownership: wrapper, allocator: glibc}
        shp_std: {ownership: shared_ptr, allocator: glibc}
        cpy_ff: {ownership: copy, allocator: slab}
    variants:
      light wrap_static:
        {ownership: wrapper, allocator: static, algotrader.fit_points: 4, tuples: 800k}
      light wrap_ff:
        {ownership: wrapper, allocator: slab, algotrader.fit_points: 4, tuples: 800k}
      light wrap_std:
        {ownership: wrapper, allocator: glibc, algotrader.fit_points: 4, tuples: 800k}
      light shp_std:
        {ownership: shared_ptr, allocator: glibc, algotrader.fit_points: 4, tuples: 800k}
      light cpy_ff:
        {ownership: copy, allocator: slab, algotrader.fit_points: 4, tuples: 800k}
      light batched:
        {ownership: wrapper, allocator: slab, batch: 64, algotrader.fit_points: 4, tuples: 800k}
  paper:
    variants:
      light wrap_static:
        {ownership: wrapper, allocator: static, algotrader.fit_points: 4, tuples: 10M}
      light wrap_ff:
        {ownership: wrapper, allocator: slab, algotrader.fit_points: 4, tuples: 10M}
      light wrap_std:
        {ownership: wrapper, allocator: glibc, algotrader.fit_points: 4, tuples: 10M}
      light shp_std:
        {ownership: shared_ptr, allocator: glibc, algotrader.fit_points: 4, tuples: 10M}
      light cpy_ff:
        {ownership: copy, allocator: slab, algotrader.fit_points: 4, tuples: 10M}
      light batched:
        {ownership: wrapper, allocator: slab, batch: 64, algotrader.fit_points: 4, tuples: 10M}

plots:
  - title: Full kernel
    where: {algotrader.fit_points: 1000}
    x: workers
    xscale: linear
    by: variant
  - title: Light kernel (extra)
    where: {algotrader.fit_points: 4}
    x: workers
    xscale: linear
    by: variant
    labels:
      light wrap_static: wrap_static
      light wrap_ff: wrap_ff
      light wrap_std: wrap_std
      light shp_std: shp_std
      light cpy_ff: cpy_ff
      light batched: wrap_ff, batched (extra)
  - title: Full kernel
    where: {algotrader.fit_points: 1000}
    kind: speedup
    x: workers
    by: variant

# Where static memory takes no part, a reduced check runs for a time and with short queues. Then its
# trials take turns.
claims:
  1:
    text: With the wrapper, the slab allocator beats glibc's malloc.
    paper: 10% faster
    cores: 24
    predict: false  # The model does not see contention.
    set: {workers: 19}
    premises:
      - text: Many workers share each tuple, and contend for its count and for the allocator.
        cores: 24
    tests:
      - {of: wrap_ff, above: wrap_std}
    reduced:
      set: &in_turns {workers: 1, chain: true, tuples: null, duration: 0.3s, capacity: 32}
      tests:
        - {of: wrap_ff, above: wrap_std}
        - {of: wrap_ff, above: wrap_std, set: &light {algotrader.fit_points: 4, capacity: 1024}}
  2:
    text: Preallocating all memory beats the slab allocator.
    paper: 17% faster
    cores: 24
    predict: false  # The model does not see contention.
    set: {workers: 19}
    premises:
      - text: Many workers share each tuple, and contend for its count and for the allocator.
        cores: 24
    tests:
      - {of: wrap_static, above: wrap_ff}
    reduced:
      set: {workers: 1, chain: true}
      tests:
        - {of: wrap_static, above: wrap_ff}
        - {of: light wrap_static, above: light wrap_ff}
  3:
    text: A copy for each worker is the slowest scheme, and slows down beyond 8 workers.
    paper: last, with its peak at 8 workers
    cores: 14
    set: {workers: 9}
    tests:
      - {of: cpy_ff, below: [wrap_static, wrap_ff, wrap_std, shp_std]}
      - {of: cpy_ff, below: {variant: cpy_ff, workers: 8}}
  4:
    text: Shared pointers slow down beyond 10 workers.
    paper: peak at 10 workers
    cores: 16
    predict: false  # The model does not see contention.
    set: {workers: 11}
    premises:
      - {text: Many workers contend for the count of each shared pointer., cores: 16}
    tests:
      - {of: shp_std, below: {variant: shp_std, workers: 10}}
  5:
    text: At 19 workers, a key_farm has a higher speedup than a win_farm that never allocates.
    paper: 18 against 14.5
    cores: 24
    set: {workers: 19}
    tests:
      - of: {variant: wrap_ff, pattern: key_farm, over: {workers: 1}}
        above: {variant: wrap_static, over: {workers: 1}}
  6:
    text: In a key_farm, the slab allocator and glibc's malloc are about level.
    paper: 1.5% faster
    cores: 24
    predict: false  # The model does not see contention.
    set: {pattern: key_farm, workers: 19}
    premises:
      - {text: Many workers free what one emitter allocates., cores: 24}
    tests:
      # The paper counts 6% as a gain, so 10% would be too wide.
      - {of: wrap_ff, near: wrap_std, within: 5%}
    reduced:
      set: *in_turns
      tests:
        - {of: wrap_ff, near: wrap_std, within: 5%}
        - {of: wrap_ff, near: wrap_std, within: 5%, set: *light}

paper:
  caption: >-
    In the paper, copies stop scaling at 8 workers and shared pointers at 10. The wrapper on the
    slab allocator comes closest to never allocating.
  values:
    - name: Speedup of wrap_static
      section: 5.2
      value: 14.5
      plot: 3
      x: 19
      ours: {of: {variant: wrap_static, workers: 19}, over: {variant: wrap_static, workers: 1}}
    - name: Speedup of a key_farm of 19
      section: 5.2
      value: 18
      qualifier: about
      ours:
        of: {variant: wrap_ff, workers: 19}
        over: {variant: wrap_ff, workers: 1}
        set: {pattern: key_farm}
    - name: wrap_ff over wrap_std
      section: 5.2
      value: 1.10
      qualifier: about
      claim: 1
      ours: {of: wrap_ff, over: wrap_std}
    - name: wrap_static over wrap_ff
      section: 5.2
      value: 1.17
      qualifier: about
      claim: 2
      ours: {of: wrap_static, over: wrap_ff}
    - name: wrap_ff over wrap_std, in a key_farm
      section: 5.2
      value: 1.015
      qualifier: about
      claim: 6
      ours: {of: wrap_ff, over: wrap_std}
    - {name: Peak of cpy_ff, section: 5.2, value: 8, plot: 1, axis: x}
    - {name: Peak of shp_std, section: 5.2, value: 10, plot: 1, axis: x}
