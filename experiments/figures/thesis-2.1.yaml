description: Busy cores over a run of shell_model, a stand-in for LSU3shell.

set:
  workload: shell_model
  shell_model.dataset: D
  shell_model.hot_share: 0.99  # Then the allocator leads the profile, as in figure 2.2.

scales:
  quick:
    set: {workers: 2, shell_model.scale: 4}
    with_cores:
      8:
        set: {workers: 8, shell_model.scale: 10}
  paper:
    set: {workers: 8, shell_model.scale: 20}

profile: {with: perf, show: cores, title: Busy cores}

claims:
  1:
    text: The serial part takes under 1.5% of the elapsed time.
    paper: under 1.5%
    cores: 8
    tests:  # Serial is where the busy cores round to one or none.
      - {share: cores.interval_s, of: {busy_cores: {below: 1.5}}, below: 1.5%}
    reduced: {cores: 2}
    marks: [calibration]

paper:
  citation: "Kočička 2019: profiling LSU3shell, on 8 and 16 cores"
  caption: The thesis finds the serial part too small to be worth improving.
  parameters:
    Program:
      paper: LSU3shell
      section: 2.3
      ours: shell_model, a stand-in that is fitted to its allocation sizes and its allocator's share
    Cores: {paper: 8, section: 2.3.1, key: workers}
    Dataset: {paper: D, section: 2.3.1, key: shell_model.dataset}
    Profiler: {paper: VTune, section: 2.3, ours: perf}
  values:
    - name: Serial share of the elapsed time
      section: 2.3.1
      value: 1.5%
      qualifier: under
      claim: 1
      ours: {share: cores.interval_s, of: {busy_cores: {below: 1.5}}}
