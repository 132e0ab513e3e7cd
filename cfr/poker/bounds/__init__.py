"""How exploitable a poker player is, exactly or at least, and matches by ranges."""
