"""The parts of `slurm`: what a job asks for, its batch script, and what that runs."""
