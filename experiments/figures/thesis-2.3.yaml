description: Allocations by size and call site in shell_model, a stand-in for LSU3shell.

set:
  workload: shell_model
  shell_model.dataset: A  # heaptrack unwinds the stack of every allocation, so the run is small.

scales:
  quick:
    set: {shell_model.scale: 0.25}
  paper:
    set: {shell_model.scale: 10}

profile: {with: heaptrack, show: sizes, title: "Allocations by size, with fixed buffers"}

claims:
  1:
    text: Most allocations are of 64 bytes or less.
    paper: the vast majority
    tests:
      - {share: sizes.allocations, of: {size: [0-8 B, 9-16 B, 17-32 B, 33-64 B]}, above: 50%}
    marks: [calibration]

paper:
  citation: "Kočička 2019: profiling LSU3shell, on 8 and 16 cores"
  caption: >-
    Each colour is a call site. The stand-in was fitted to these shares, so agreement confirms only
    the fit.
  parameters:
    Program:
      paper: LSU3shell
      section: 2.3
      ours: shell_model, a stand-in that is fitted to its allocation sizes
    Allocations: {paper: over 3 billion, section: 2.3.2, key: shell_model.scale, ours: far fewer}
    Profiler: {paper: heaptrack, section: 2.3, ours: heaptrack}
  values:
    - name: Vectors, of the allocations of up to 8 B
      section: 2.3.2
      value: 30%
      qualifier: over
      ours:
        share: sizes_by_site.allocations
        among: {size: 0-8 B}
        of: {site: "shell::fill_short_vectors"}
    - name: RME buffers, of the same
      section: 2.3.2
      value: 22%
      ours:
        share: sizes_by_site.allocations
        among: {size: 0-8 B}
        of: {site: "shell::fill_rme_buffer"}
    - name: RME objects, of those of 33 to 64 B
      section: 2.3.2
      value: 39%
      qualifier: about
      ours:
        share: sizes_by_site.allocations
        among: {size: 33-64 B}
        of: {site: "shell::create_rme_object"}
