# What a key is when nothing sets it. Parts declare the defaults of their own keys, and a workload
# may change any of these.
workload: sum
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
arrivals: even
burst:
  size: 100
duration: 1s
warmup: 0s
repeats: 6
seed: 1
