"""Rules: the batched game interface, the built-in games and their enumeration."""
