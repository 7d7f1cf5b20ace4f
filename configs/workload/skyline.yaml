# @package _global_
description: The points of each window that no other point beats in every dimension.
traits:
  result: points
  keyed: false
  most_value_columns: 8
  value_columns_setting: skyline.dimensions
  spaces_rows_without_times: true
  most_default_overlap: 1000
  slowest_rows_per_s: 5000

pattern: win_farm
window:
  length: 1s
  slide: 10ms
time_step: 3333ns
skyline:
  distribution: independent
  dimensions: 6
