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
    set: {duration: 0.15s, repeats: 3}  # The sizes follow from the input alone.
    sweep: {window.slide: [10ms, 20ms, 50ms, 100ms]}
  paper:
    set: {duration: 5s}
    sweep: {window.slide: [10ms, 20ms, 40ms, 50ms, 100ms, 200ms, 250ms, 500ms]}

plots:
  - {x: window.slide, y: pane_skyline_points, xlabel: Pane length, xscale: linear}

# Both are about the points, and ours are not fitted to the paper's.
claims:
  1:
    text: The skyline of a 10 ms pane keeps few of its 3,000 points.
    paper: 4%, or about 120
    marks: [stand-in]
    tests:  # Few is taken as an order of magnitude fewer.
      - {of: {window.slide: 10ms}, below: 300, metric: pane_skyline_points}
  2:
    text: A pane of twice the length has a larger skyline, but far from twice as large.
    paper: 25% larger
    marks: [stand-in]
    tests:
      - {of: {window.slide: 20ms}, above: {window.slide: 10ms}, metric: pane_skyline_points}
      # No points could give more than twice, so the bound is 10% below that.
      - of: {window.slide: 20ms}
        below: {window.slide: 10ms}
        by: 1.8
        metric: pane_skyline_points
