"""Outlaw: one player chooses a rogue's abilities to deal the most damage."""
