"""Poker in words: spots, narration and hand histories."""
