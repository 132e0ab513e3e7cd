"""`range`: heads-up poker, with many holdings on each board."""
