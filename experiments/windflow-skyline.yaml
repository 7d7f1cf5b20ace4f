description: The skyline query as the WindFlow paper runs it, a tuple at a time and unchained.

set:
  workload: skyline
  window: {length: 1s, slide: 10ms}
  skyline: {distribution: independent, dimensions: 6}  # The paper gives no distribution.
  chain: false
  batch: 1
  capacity: 256k  # A slide of tuples for every replica, or a busy one would hold up the rest.

scales:
  quick:
    set: {duration: 0.5s}
  paper:
    set: {duration: 10s}
