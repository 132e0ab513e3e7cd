"""The parts of `sweep`: its folder, its processes, and its tables and plots."""
