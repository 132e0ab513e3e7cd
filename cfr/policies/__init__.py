"""Strategies as they are played, asked and exported."""
