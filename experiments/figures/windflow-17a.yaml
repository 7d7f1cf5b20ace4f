description: How the skyline of a pane grows with the pane's length.

set:
  workload: skyline
  pattern: pane_farm
  fusion: 1
  window: {length: 1s}
  # The paper's points have 6 dimensions and no stated distribution. These give its skylines' sizes.
  skyline: {distribution: independent, dimensions: 4}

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

# Both are about the points, and the dimensions of ours were chosen to match.
claims:
  1:
    text: The skyline of a 10 ms pane keeps few of its 3,000 points.
    paper: 4%, or about 120
    marks: [calibration]
    tests:  # Few is taken as an order of magnitude fewer.
      - {of: {window.slide: 10ms}, below: 300, metric: pane_skyline_points}
  2:
    text: A pane of twice the length has a larger skyline, but far from twice as large.
    paper: 25% larger
    marks: [calibration]
    tests:
      - {of: {window.slide: 20ms}, above: {window.slide: 10ms}, metric: pane_skyline_points}
      # No points could give more than twice, so the bound is 10% below that.
      - of: {window.slide: 20ms}
        below: {window.slide: 10ms}
        by: 1.8
        metric: pane_skyline_points

paper:
  citation: "Mencagli et al. 2019: WindFlow's window patterns, on 64 cores"
  caption: >-
    A longer pane has a larger skyline, but only slowly. The paper gives a share of 4% and a growth
    of 25%, which the stars turn into points.
  parameters:
    Dimensions:
      paper: 6, of an unstated distribution
      section: VI-B
      key: skyline.dimensions
      ours: independent, so that a pane keeps the paper's share
    Tuples in a 10 ms pane: {paper: "about 3,000", section: VI-B-2, ours: "3,000"}
  values:
    - name: At 10 ms, 4% of 3,000
      section: VI-B-2
      value: 120
      qualifier: about
      unit: points
      plot: 1
      x: 10
      ours: {of: {window.slide: 10ms}, metric: pane_skyline_points}
    - name: At 20 ms, 25% more
      section: VI-B-3
      value: 150
      qualifier: about
      unit: points
      plot: 1
      x: 20
      ours: {of: {window.slide: 20ms}, metric: pane_skyline_points}
