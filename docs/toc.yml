root: README
subtrees:
  - caption: Start
    entries:
      - file: docs/tutorial
      - file: docs/ideas
  - caption: Guides
    entries:
      - file: docs/guides/wait-policy
      - file: docs/guides/application
      - file: docs/guides/malloc
      - file: docs/guides/gate
      - file: docs/guides/sizing
      - file: docs/guides/reproduce
      - file: docs/guides/energy
      - file: docs/guides/slurm
  - caption: Notebooks
    entries:
      - file: notebooks/first_sweep
      - file: notebooks/patterns
      - file: notebooks/allocators
      - file: notebooks/power
      - file: notebooks/flights
      - file: notebooks/paper_figure
  - caption: Measuring
    entries:
      - file: docs/concepts
      - file: docs/sweeps
      - file: docs/experiments
      - file: docs/workloads
      - file: docs/programs
      - file: docs/profiling
      - file: docs/figures
  - caption: Results
    entries:
      - file: docs/results
      - file: docs/plots
      - file: docs/comparing
      - file: docs/tuning
      - file: docs/prediction
  - caption: Your own code and data
    entries:
      - file: docs/parts
      - file: docs/kernels
      - file: docs/applications
      - file: docs/cpp
      - file: docs/dataflow
      - file: docs/memory
      - file: docs/windows
      - file: docs/files
      - file: experiments/figures/README
  - caption: Reference
    entries:
      - file: docs/reference
      - file: docs/python
      - file: docs/headers
      - file: docs/measuring
      - file: docs/reliability
      - file: docs/papers
      - file: results/reference/README
      - file: docs/nexmark
      - file: native/peers/README
      - file: CHANGELOG
  - caption: Development
    entries:
      - file: docs/architecture
      - file: docs/contributing
      - file: docs/performance
      - file: bench/README
