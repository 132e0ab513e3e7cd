"""Hand histories, and the review of their decisions."""
