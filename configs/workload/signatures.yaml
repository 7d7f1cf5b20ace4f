# @package _global_
description: Scans the HTTP payloads of packets for byte signatures, in a farm by flow.
traits:
  kind: stream
  reads_captures: true

batch: 1
capacity: 4096
signatures:
  count: 2000
  matcher: aho_corasick
