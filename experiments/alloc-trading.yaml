description: The trading application under a win_farm, as the alloc figures share it.

set:
  workload: algotrader
  pattern: win_farm
  window: {length: 1000, slide: 25}
  batch: 1
  wait: spin
  # The static allocator must know the stream's length, so all series send a fixed number of
  # tuples flat out.
  rate: max

scales:
  quick:
    # Fewer symbols fill their windows sooner. The longer step keeps as many bars in a window.
    # Chained, one worker makes two threads.
    set: {keys: 14, time_step: 200us, capacity: 4096, tuples: 20k, chain: true}
    sweep: {workers: [1, 2, 4]}
    with_cores:
      8:  # The paper's five threads beside the workers.
        set: {chain: false, external_allocator: malloc, tuples: 50k}
        sweep: {workers: [1, 2, 3]}
      14:
        set: {tuples: 150k}
        sweep: {workers: [2, 4, 8, 9]}
      24:  # Enough symbols to load 19 workers of a key_farm evenly.
        set: {keys: 284, time_step: 10us, tuples: 300k}
        sweep: {workers: [4, 8, 12, 16, 19]}
  paper:
    set:
      keys: 2836
      capacity: 264k
      tuples: 2M
      chain: false
      external_allocator: malloc
      repeats: 20
    sweep: {workers: [1, 2, 4, 6, 8, 9, 10, 11, 12, 14, 16, 17, 18, 19]}

paper:
  citation: "Torquati et al. 2017: allocation in window patterns, on 24 cores"
  parameters:
    Symbols: {paper: "2,836, uniformly distributed", section: 5.2, key: keys}
    Window: {paper: "1,000 quotes", section: 5, key: window.length}
    Slide: {paper: 25 quotes, section: 5, key: window.slide}
    Work of a window:
      paper: about 300 µs, in lmfit
      section: 5
      ours: about 240 µs, in our own solver
    Workers: {paper: "up to 19, each on a core of its own", section: 5.2, key: workers}
    Queue slots: {paper: 264K, section: 5, key: capacity}
    Rate: {paper: the highest that is sustained, section: 5.2, key: rate}
