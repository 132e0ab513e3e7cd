"""Solving the last rounds of a poker hand while it is played."""
