"""The benchmark behind docs/results.md: `python -m experiments.benchmark`."""
