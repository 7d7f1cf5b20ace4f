description: Throughput of the video farm with a thread to a core, and with two.

# Channels this small fill before the farm's own limit of frames, so the policy does the waiting.
set: {workload: video, capacity: 64}

variants:
  blocking: {wait: block}
  nonblocking: {wait: spin, spin.yield: false}
  nonblocking, yielding (extra): {wait: spin, spin.yield: true}
  adaptive (extra): {wait: adaptive}

scales:
  quick:
    set: {duration: 0.2s}
    sweep: {workers: [1, 2]}
  paper:
    set: {duration: 10s}
    sweep: {workers: [22, 46]}

plots:
  - {x: workers, y: throughput_per_s, by: variant, kind: bar, annotate: threads}
