description: Throughput and power of protocol identification at a low and a high rate.

# The paper does not name this application; we take that of its figure 11.
set: {workload: protocol}
sweep: {rate: [350k, 1M, max]}  # Flat out is an extra, for machines where 1M is still low.

variants:
  blocking: {wait: block}
  nonblocking: {wait: spin}
  adaptive (extra): {wait: adaptive}

scales:
  quick:
    set: {duration: 0.2s, chain: true}
  paper:
    set: {duration: 30s, chain: false}

plots:
  - {x: rate, y: throughput_per_s, by: variant, kind: bar, labels: {max: flat out (extra)}}
  - {x: rate, y: power_w, by: variant, kind: bar, labels: {max: flat out (extra)}}
