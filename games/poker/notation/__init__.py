"""Poker in words: spots, ranges, moves and narration."""
