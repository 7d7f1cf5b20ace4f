# @package _global_
description: >-
  Filters quotes, averages each symbol's window by the millisecond, and predicts the next price
  with a Levenberg-Marquardt fit.
traits:
  result: prediction
  skips_missing_values: true
  always_reads_times: true
  spaces_rows_without_times: true
  slowest_rows_per_s: 20000

batch: 1
capacity: 4096
window:
  length: 1000
  slide: 25
keys: 2836
time_step: 1us
algotrader:
  fit_points: 1000
