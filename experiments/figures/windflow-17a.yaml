description: How the skyline of a pane grows with the pane's length.

set:
  workload: skyline
  pattern: pane_farm
  fusion: 1
  window: {length: 1s}
  skyline: {distribution: independent, dimensions: 6}  # The paper gives no distribution.

# Each slide divides the window's length, so it is also the length of a pane.
scales:
  quick:
    set: {duration: 0.3s}
    sweep: {window.slide: [10ms, 20ms, 50ms, 100ms]}
  paper:
    set: {duration: 5s}
    sweep: {window.slide: [10ms, 20ms, 40ms, 50ms, 100ms, 200ms, 250ms, 500ms]}

plots:
  - {x: window.slide, y: pane_skyline_points, xlabel: Pane length, xscale: linear}
