# @package _global_
description: One aggregate of a float over each key's sliding count windows.

window:
  length: 1000
  slide: 25
aggregate: sum
keys: 2836
