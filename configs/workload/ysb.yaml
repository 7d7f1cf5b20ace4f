# @package _global_
description: >-
  The Yahoo streaming benchmark: filters ad events for views, joins each to its campaign, and counts
  them in windows of event time.
traits:
  result: count
  reads_files: false
  most_default_overlap: 1

window:
  length: 10s
  slide: 10s
keys: 100
time_step: 100us
