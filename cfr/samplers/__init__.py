"""Walking the game for advantages and strategies."""
