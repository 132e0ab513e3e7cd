"""Kuhn, Leduc and Big Leduc: limit poker with one private card and at most one on the board."""
