"""Thin scripts over sdcfr, and the benchmark. They are not part of the wheel."""
