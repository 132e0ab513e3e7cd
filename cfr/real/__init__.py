"""Poker policies at a real table, where they answer for whole ranges in real chips."""
