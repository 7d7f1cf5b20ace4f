description: Every standard application under glibc and slab, a tuple at a time.

set:
  batch: 1  # One allocation for each tuple that crosses a channel.
  capacity: 4096
  duration: 0.4s

sweep:
  allocator: [glibc, slab]

variants:
  wordcount: {workload: wordcount}
  spike: {workload: spike}
  fraud: {workload: fraud}
  q1: {workload: nexmark, nexmark.query: q1}
  q2: {workload: nexmark, nexmark.query: q2}
  q3: {workload: nexmark, nexmark.query: q3}
  q5: {workload: nexmark, nexmark.query: q5}
  q7: {workload: nexmark, nexmark.query: q7}
  q8: {workload: nexmark, nexmark.query: q8}
  q11: {workload: nexmark, nexmark.query: q11}

plots:
  - kind: bar
    x: variant
    y: throughput_per_s
    by: allocator
    xlabel: Application, or query of Nexmark
    title: The standard applications at batch=1
    yscale: log
    size: 9x4
  - kind: bar
    x: variant
    y: throughput_per_s
    by: allocator
    relative_to: glibc
    xlabel: Application, or query of Nexmark
    title: What slab gains over glibc at batch=1
    size: 9x4
