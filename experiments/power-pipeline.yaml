description: A pipeline of 3 to 24 stages that do no work, as in the power paper's figures 6 to 10.

# Source and sink count as stages, so that 24 fit 24 cores. That is one more than `workers`.
set: {workload: pipeline, chain: true, rate: 100}

scales:
  quick:
    set: {duration: 0.25s}
    sweep: {workers: [1, 2, 5]}
    with_cores:
      8: {sweep: {workers: [1, 2, 5, 7]}}
      24: {sweep: {workers: [2, 5, 11, 17, 23]}}
  paper:
    set: {duration: 30s}
    sweep: {workers: [2, 5, 8, 11, 14, 17, 20, 23]}

paper:
  citation: "Torquati et al. 2019: power-aware pipelines, on 24 cores"
  parameters:
    Stages: {paper: 3 to 24, section: 4.1, key: workers, ours: source and sink count too}
    Length of a run: {paper: 30 s, section: 4.1, key: duration}
    Latency:
      paper: a moving mean of 10, divided by the channels
      section: 4.1
      ours: the median, divided by the channels
    Power:
      paper: RAPL counters of two sockets
      section: 4
      ours: counters, or else an estimate from CPU time
