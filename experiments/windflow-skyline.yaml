description: The skyline query as the WindFlow paper runs it, a tuple at a time and unchained.

set:
  workload: skyline
  window: {length: 1s, slide: 10ms}
  # The paper's points have 6 dimensions and no stated distribution. These give its skylines' sizes.
  # The passes give a window its weight against a message; see the parameters below.
  skyline: {distribution: independent, dimensions: 4, passes: 300}
  chain: false
  batch: 1
  capacity: 256k  # A slide of tuples for every replica, or a busy one would hold up the rest.

scales:
  quick:
    set: {duration: 0.5s}
  paper:
    set: {duration: 10s}

paper:
  citation: "Mencagli et al. 2019: WindFlow's window patterns, on 64 cores"
  parameters:
    Window: {paper: 1 s, section: VI-B, key: window.length}
    Slide: {paper: 10 ms, section: VI-B, key: window.slide}
    Dimensions:
      paper: 6, of an unstated distribution
      section: VI-B
      key: skyline.dimensions
      ours: independent, so that a pane keeps the paper's share
    Tuples in a 10 ms pane: {paper: "about 3,000", section: VI-B-2, ours: "3,000"}
    Windows' work for a tuple, against a message:
      paper: over 1,500 times, with 650 tuples/s and nodes that take under 1 µs
      section: VI-B-1 and VI-C-1
      key: skyline.passes
      ours: about 2,000 times, with 6,000 tuples/s and 85 ns, on an EPYC
    Queues:
      paper: nonblocking
      section: III
      ours: the same for predictions, and otherwise wait=adaptive
    A pane's work:
      paper: one replica is enough for 60 of windows
      section: VI-B-2
      ours: a pane's skyline is computed once
