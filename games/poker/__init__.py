"""Poker with blinds and board cards: one engine, set by parameters."""
