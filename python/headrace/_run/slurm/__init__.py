"""Running the rounds of sweeps as Slurm job arrays."""
