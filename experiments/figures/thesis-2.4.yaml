extends: thesis-2.3
description: Allocations in shell_model, a stand-in for LSU3shell, with buffers of exact size.

set:
  shell_model.exact_buffers: true
