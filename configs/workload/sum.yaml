# @package _global_
description: One aggregate of a float over each key's count or time windows.
traits:
  skips_missing_values: true

window:
  length: 1000
  slide: 25
aggregate: sum
keys: 2836
