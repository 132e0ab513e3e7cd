"""Playing at the dealer of the Annual Computer Poker Competition."""
