description: Throughput of the video farm with a thread to a core, and with two.

# Channels this small fill before the farm's own limit of frames, so the policy does the waiting.
set: {workload: video, capacity: 64}

variants:
  blocking: {wait: block}
  nonblocking: {wait: spin, spin.yield: false}
  nonblocking, yielding (extra): {wait: spin, spin.yield: true}
  adaptive (extra): {wait: adaptive}

# One worker makes two threads. More workers have a source and a sink beside them.
scales:
  quick:
    set: {duration: 0.2s, repeats: 15}
    sweep: {workers: [1, 2]}
    with_cores:
      8: {sweep: {workers: [2, 6, 14]}}
      24: {sweep: {workers: [10, 22, 46]}}
  paper:
    set: {duration: 10s}
    sweep: {workers: [22, 46]}

plots:
  - {x: workers, y: throughput_per_s, by: variant, kind: bar, annotate: threads}

claims:
  1:
    text: With a core for each thread, nonblocking is faster than blocking.
    paper: 10% faster
    cores: 24
    predict: false  # The model does not see what waking costs.
    set: {workers: 22}
    tests:
      - {of: nonblocking, above: blocking}
    reduced:
      set: {workers: 1}
  2:
    text: &text With two threads to a core, blocking gains, and nonblocking loses and is slower.
    paper: &paper blocking gains 10%, nonblocking loses 18%
    cores: 48
    predict: false  # The model does not see what waking costs.
    premises:
      - {text: "Two threads run at once on each core, as its hardware threads.", cores: 48}
    tests: &tests
      - {of: {variant: blocking, workers: 46}, above: {variant: blocking, workers: 22}}
      - {of: {variant: nonblocking, workers: 46}, below: {variant: nonblocking, workers: 22}}
      - {of: blocking, above: nonblocking, set: {workers: 46}}
    reduced:
      tests:
        - {of: {variant: blocking, workers: 2}, above: {variant: blocking, workers: 1}}
        - {of: {variant: nonblocking, workers: 2}, below: {variant: nonblocking, workers: 1}}
        - {of: blocking, above: nonblocking, set: {workers: 2}}

# Four threads are two to a core only on 2 CPUs, and 48 only on 24 cores with 48 hardware threads.
with_cores:
  3:
    claims:
      2: {text: *text, paper: *paper, cores: 48, predict: false, tests: *tests}
  49:
    claims:
      2:
        text: *text
        paper: *paper
        absent: With over 48 CPUs, 48 threads need not share cores. Name 24 cores in `cpus`.

paper:
  citation: "Torquati et al. 2019: power-aware pipelines, on 24 cores"
  caption: >-
    The paper's table has 24 and 48 threads on 24 cores. With two threads to a core, blocking gains
    and nonblocking loses. The number on a bar is its threads.
  parameters:
    Threads:
      paper: 24 and 48, on 24 cores with 48 hardware threads
      section: 4.2.3
      key: workers
      ours: source and sink come on top
    Frames:
      paper: 64 × 64, from a video, through OpenCV
      section: 4.2.3
      ours: 64 × 64, of noise
  values:
    - name: Nonblocking over blocking, a thread to a core, in frames/s
      section: Table 2
      value: 714291 / 646720
      claim: 1
      ours: {of: nonblocking, over: blocking}
    - name: Nonblocking over blocking, with 48 threads
      section: Table 2
      value: 586084 / 708459
      ours: {of: nonblocking, over: blocking, set: {workers: 46}}
    - name: Blocking, 48 threads over 24
      section: Table 2
      value: 708459 / 646720
      ours: {of: {variant: blocking, workers: 46}, over: {variant: blocking, workers: 22}}
    - name: Nonblocking, 48 threads over 24
      section: Table 2
      value: 586084 / 714291
      ours: {of: {variant: nonblocking, workers: 46}, over: {variant: nonblocking, workers: 22}}
