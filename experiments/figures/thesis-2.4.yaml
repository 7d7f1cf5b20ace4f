extends: thesis-2.3
description: Allocations in shell_model, a stand-in for LSU3shell, with buffers of exact size.

set:
  shell_model.exact_buffers: true

profile: {with: heaptrack, show: sizes, title: "Allocations by size, with exact buffers"}

claims:
  1:
    text: With buffers of exact size, fewer bytes are allocated, and peak memory does not change.
    paper: from 490 GiB to 110 GiB, at the same peak
    tests:
      - metric: allocated_bytes
        of: {shell_model.exact_buffers: true}
        below: {shell_model.exact_buffers: false}
      - metric: peak_rss_bytes
        of: {shell_model.exact_buffers: true}
        near: {shell_model.exact_buffers: false}
    marks: [calibration]
  2:
    text: Most of the buffers of exact size are of 64 bytes or less.
    paper: most
    tests:
      - share: sizes_by_site.allocations
        among: {site: [shell::fill_product_buffer, shell::fill_factor_buffer]}
        of: {size: [0-8 B, 9-16 B, 17-32 B, 33-64 B]}
        above: 50%
    marks: [calibration]

paper:
  caption: >-
    Two short-lived buffers of 1,024 elements now have the size that they need. In the thesis that
    cut the bytes allocated, and left the peak as it was.
  values:
    - name: Bytes allocated, exact over fixed buffers, in GiB
      section: 2.3.2
      value: 110 / 490
      ours:
        of: {shell_model.exact_buffers: true}
        over: {shell_model.exact_buffers: false}
        metric: allocated_bytes
