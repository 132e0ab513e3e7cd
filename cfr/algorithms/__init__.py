"""What one update of a player does."""
