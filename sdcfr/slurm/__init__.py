"""`sdcfr slurm`: the batch script, and the job that it runs."""
