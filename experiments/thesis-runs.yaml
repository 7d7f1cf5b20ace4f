description: The runs of the thesis' chapter 8, on a stand-in for LSU3shell; its figures share them.

# The thesis' chapter 2 had already gone back to buffers of exact size.
set:
  workload: shell_model
  shell_model.exact_buffers: true
  shell_model.hot_share: 0.99  # Then the allocator leads the profile, as in its figure 2.2.

scales:
  quick:
    # Fixed work takes no turns, so many short trials have to even out the machine's moods.
    set: {workers: 2, shell_model.scale: 1, repeats: 45}
    with_cores:
      8:
        set: {workers: 8, shell_model.scale: 8}
      16:
        set: {workers: 16, shell_model.scale: 16}
  paper:  # It gives neither threads nor sizes; its node has 16 cores.
    set: {workers: 16, shell_model.scale: 100}

paper:
  citation: "Kočička 2019: profiling LSU3shell, on 8 and 16 cores"
  parameters:
    Program:
      paper: LSU3shell
      section: 2.3
      ours: shell_model, a stand-in that is fitted to its allocation sizes and its allocator's share
    Threads: {paper: not given; its node has 16 cores, section: 2.1.1, key: workers}
    Datasets:
      paper: four model spaces and Hamiltonians
      section: 2.2
      key: shell_model.dataset
      ours: they differ only in size
    Self time of the allocator over the look-ups:
      paper: 4.3
      section: Figure 2.2
      key: shell_model.hot_share
      ours: which gives about that; see thesis-2.2
