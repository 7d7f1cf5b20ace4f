description: The runs of the thesis' chapter 8, on a stand-in for LSU3shell; its figures share them.

# The thesis' chapter 2 had already gone back to buffers of exact size.
set:
  workload: shell_model
  shell_model.exact_buffers: true

scales:
  quick:
    set: {workers: 2, shell_model.scale: 2}
    with_cores:
      8:
        set: {workers: 8, shell_model.scale: 8}
      16:
        set: {workers: 16, shell_model.scale: 16}
  paper:  # It gives neither threads nor sizes; its node has 16 cores.
    set: {workers: 16, shell_model.scale: 100}
