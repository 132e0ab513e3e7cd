"""The presets. A game's own preset has its name."""
