# @package _global_
description: A user's own window function, which `workload` names by its file.
traits:
  result: value
  ignored_keys: [evaluation]
  most_value_columns: 16
  slowest_rows_per_s: 20000

window:
  length: 1000
  slide: 25
keys: 2836
kernel:
  tolerance: 1e-9
