# What a key is when nothing sets it. A workload's file may change any of these.
defaults:
  - _self_
  - workload: sum

runtime: native
pattern: key_farm
workers: 1
first_workers: 1
second_workers: 1
sources: 1
fusion: 0
inner_fusion: 0
ordered: true
chain: true
pin: compact
evaluation: auto
skew: 0
time_step: 1us
window:
  lateness: 0s

ownership: wrapper
allocator: slab
wait: adaptive
channel:
  queue: native
batch: 1024
capacity: 64

rate: max
speedup: 1
trace:
  peak: 1.5x
  capacity_of: block
pacing: sleep
duration: 1s
warmup: 0s
repeats: 6
seed: 1
