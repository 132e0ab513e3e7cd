"""Solving a game without networks."""
