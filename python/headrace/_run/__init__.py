"""From points to trials, on this machine or on Slurm."""
