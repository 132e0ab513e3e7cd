"""Training a strategy for a whole game of poker: its samplers, networks and updates."""
