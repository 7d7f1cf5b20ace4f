"""The keys that say where trials run. They are no part of a point."""

PREFIX = "slurm."
SLURM_KEYS = {
    "partition": "The partition of the jobs, or several as a,b; by default the cluster's.",
    "time": "The limit of each job, such as 30min or 1:30:00; by default the partition's.",
    "account": "The account to charge; by default the cluster's.",
}
