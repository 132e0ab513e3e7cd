"""Hands at a real table, with any bets and stacks, and their counterparts in a trained tree."""
